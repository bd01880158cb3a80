// What the form can start: how it reads for each job, and what it sends.

import { postOnce } from "./api.js";
import { tableLink, threadLink } from "./links.js";

const ASKING = {
  heading: "What do you want to find out?",
  label: "Question",
  submit: "Research",
  missing: "Type a question first.",
};

/** `start` is given the form's fields and what all jobs share, and gives the address of what it started. */
export const JOBS = {
  report: {
    ...ASKING,
    lead: "You get a report in which each claim points to the passage that it rests on.",
    placeholder: "Ask for a fact, a comparison, a ranking or a verdict…",
    start: ({ fields }, shared) =>
      ask(fields, { ...shared, clarify: fields.has("clarify"), approve: fields.getAll("approve") }),
  },
  answer: {
    ...ASKING,
    lead: "You get a few checked sentences, each with the passage that it rests on.",
    placeholder: "Ask for a fact or a figure…",
    start: ({ fields }, shared) => ask(fields, { ...shared, mode: "answer" }),
  },
  verify: {
    heading: "What do you want checked?",
    lead: "You get the text back, with each claim marked and what its source says.",
    label: "Text",
    placeholder: "Paste a draft or a report, with its links or footnotes…",
    submit: "Verify",
    missing: "Paste a text, or choose a file.",
    takesFile: true,
    needsNoProvider: true, // it reads the text's own links
    async start({ fields, file }, shared) {
      const thread = await postOnce("verify", file ? shared : { ...shared, text: fields.get("query") }, file);
      return threadLink(thread.thread_id);
    },
  },
  table: {
    heading: "What do you want to find out, for each?",
    lead: "You get a table in which each cell opens the passage that it rests on.",
    label: "Rows",
    placeholder: "One to a line, or cells pasted from a spreadsheet with their header…",
    submit: "Fill it",
    missing: "Type or paste some rows, or choose a CSV or Excel file.",
    takesFile: true,
    async start({ fields, file, columns }, shared) {
      const { rows, pasted } = file ? {} : rowsOf(fields.get("query"));
      const body = { ...shared, depth: fields.get("depth"), columns: columns.schemas(), rows };
      return tableLink((await postOnce("tables", body, file ?? pasted)).table_id);
    },
  },
};

async function ask(fields, options) {
  const thread = await postOnce("research", { query: fields.get("query"), depth: fields.get("depth"), ...options });
  return threadLink(thread.thread_id);
}

/** Cells from a spreadsheet go as a file, so that the server reads them as it would one. */
function rowsOf(text) {
  if (text.trim().includes("\t")) return { pasted: new File([text], "rows.tsv", { lastModified: 0 }) };
  const lines = text.split("\n").map((line) => line.trim());
  return { rows: lines.filter(Boolean).map((item) => ({ input: { item } })) };
}
