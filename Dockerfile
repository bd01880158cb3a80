FROM python:3.11-slim-bookworm AS build
RUN pip install --no-cache-dir "uv>=0.13,<0.14"
ENV UV_PROJECT_ENVIRONMENT=/opt/deepresearch UV_PYTHON_DOWNLOADS=never UV_NO_CACHE=1 UV_COMPILE_BYTECODE=1
WORKDIR /src
# The dependencies get a layer of their own, which a change to the code leaves alone.
COPY pyproject.toml uv.lock ./
RUN uv sync --locked --no-dev --extra otel --extra pdf --no-install-project
COPY . .
RUN uv sync --locked --no-dev --extra otel --extra pdf --no-editable

FROM python:3.11-slim-bookworm
# PDFs take their Chinese, Japanese, Korean and other scripts from these fonts. Tesseract reads scans.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends fonts-noto-cjk fonts-noto-core fonts-noto-color-emoji \
        tesseract-ocr \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 research \
    && install -d -o research -g research /data
COPY --from=build /opt/deepresearch /opt/deepresearch
ENV PATH=/opt/deepresearch/bin:$PATH RESEARCH_DATA_DIR=/data PYTHONUNBUFFERED=1
USER 10001
WORKDIR /home/research
EXPOSE 8000
CMD ["deepresearch", "serve", "--host", "0.0.0.0"]
