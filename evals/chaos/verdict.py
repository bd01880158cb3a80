"""A trial's figures, and the promises that it broke."""

from collections import Counter

from evals.chaos.costs import Takeover, needless, surplus, takeovers
from evals.chaos.trial import Trial
from evals.workload.calls import Timed

TAKEOVER_SECONDS = 20


def problems(trial: Trial, origin: float) -> list[str]:
    found = [
        f"Run {story.number} (thread {story.thread_id}): {problem}"
        for story in trial.stories
        if (problem := story.problem(trial.control))
    ]
    found += [f"{name} exited by itself." for name in trial.dead]
    found += [
        f"A {call.step} call was paid for again at {call.start + origin - trial.began:.1f} s, with no need."
        for call in needless(trial.calls, trial.blows, origin)
    ]
    if trial.stored_threads != len(trial.stories) + 1:
        found.append(f"{len(trial.stories) + 1} requests made {trial.stored_threads} threads.")
    if _tokens_reported(trial) < _tokens(trial.calls):
        found.append("The runs report fewer tokens than the meter counted.")
    if any(each.undisturbed and each.seconds > TAKEOVER_SECONDS for each in _takeovers(trial)):
        found.append(f"A take-over took more than {TAKEOVER_SECONDS} s.")
    if not any(blow.threads for blow in trial.blows):
        found.append("No fault hit a run in flight, so nothing was proved.")
    return found


def show(trial: Trial) -> None:
    print(f"{'At':>7}  {'Fault':20}{'down for':>9}{'runs in flight':>16}")
    for blow in trial.blows:
        name, seconds = f"{blow.fault.action} {blow.fault.target}", blow.end - blow.start
        print(f"{blow.start - trial.began:5.0f} s  {name:20}{seconds:7.1f} s{len(blow.threads):16}")
    _show_runs(trial)
    _show_costs(trial)


def _show_runs(trial: Trial) -> None:
    stories, blows = trial.stories, trial.blows
    hit = {thread_id for blow in blows for thread_id in blow.threads}
    on_workers = {thread_id for blow in blows if blow.fault.target == "worker" for thread_id in blow.threads}
    endings = Counter(story.ending.status if story.ending else "unknown" for story in stories)
    print(f"\nRuns                 {_listed(endings)}")
    print(f"Hit in flight        {len(hit)}, of which {len(on_workers)} by a fault of their own worker")
    events, resumptions = sum(len(each.events) for each in stories), sum(each.resumptions for each in stories)
    print(f"Streams              {events:,} events, resumed {resumptions} times")
    waited = sum(any(event.data.get("waiting") for event in story.events) for story in stories)
    print(
        f"Waited for a service {waited} runs; {trial.refusals[429]:,} calls got a 429 and {trial.refusals[503]:,} a 503"
    )
    print(f"Take-overs           {_longest([each for each in _takeovers(trial) if each.undisturbed])} after a kill")
    disturbed = _longest([each for each in _takeovers(trial) if not each.undisturbed])
    print(f"                     {disturbed} with the database or every worker down meanwhile")


def _show_costs(trial: Trial) -> None:
    extra = surplus(trial.calls, trial.control_calls, len(trial.stories))
    print(f"Paid twice           {len(extra)} of {len(trial.calls):,} calls: {_listed(Counter(c.step for c in extra))}")
    print(f"                     {_tokens(extra):,} of {_tokens(trial.calls):,} tokens")
    print(f"The runs report      {_tokens_reported(trial):,} tokens, with each lost call at its worst case")


def _takeovers(trial: Trial) -> list[Takeover]:
    return takeovers(trial.blows, trial.starts, trial.workers)


def _longest(found: list[Takeover]) -> str:
    return f"{len(found)}, the longest {max(each.seconds for each in found):.1f} s," if found else "none"


def _tokens(calls: list[Timed]) -> int:
    return sum(call.input_tokens + call.output_tokens for call in calls)


def _tokens_reported(trial: Trial) -> int:
    usages = [story.ending.usage for story in trial.stories if story.ending]
    return sum(usage.input_tokens + usage.output_tokens for usage in usages)


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.most_common()) or "none"
