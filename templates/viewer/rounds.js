// The list of rounds, with the washout between them.
"use strict";

const Rounds = (() => {
  const DAY = 86_400_000;
  const title = ({ number, paired }) => (number ? `Round ${number}${paired ? ", side by side" : ""}` : "Practice");
  const done = (round) => round.items.filter((item) => !Scores.missing(item).length).length;
  const finished = (round) => done(round) === round.items.length;
  const reads = (round) => round.items.map(({ code }) => Scores.read(code));
  const begun = (round) => reads(round).some((read) => read.opened);

  // A finished round closes once a later one has begun, so that the versions of a case cannot be compared.
  const closed = (round) =>
    round.number > 0 && finished(round) && STUDY.rounds.some((later) => later.number > round.number && begun(later));

  // Why the round should not begin yet, if it should not.
  function obstacle(round) {
    const earlier = STUDY.rounds.filter(({ number }) => number > 0 && number < round.number);
    if (begun(round) || !earlier.length) return "";
    const open = earlier.find((each) => !finished(each));
    if (open) return `Opens after round ${open.number}`;
    const last = Math.max(...earlier.flatMap(reads).map((read) => Date.parse(read.changed) || 0));
    const day = new Date(last + round.washout * DAY);
    day.setHours(0, 0, 0, 0);
    return round.washout && day > new Date() ? `Opens on ${day.toLocaleDateString(undefined, { dateStyle: "long" })}` : "";
  }

  function list(open) {
    const next = STUDY.rounds.find((round) => !finished(round) && (round.number || !STUDY.rounds.slice(1).some(begun)));
    const rows = STUDY.rounds.map((round) => {
      const wait = obstacle(round);
      const action = wait ? "Start early" : finished(round) ? "Review" : begun(round) ? "Continue" : "Start";
      const question = `${wait}. Starting early lets you remember the cases, and the dates are recorded. Start now?`;
      const onclick = () => (!wait || confirm(question)) && open(round);
      const button = make("button", { onclick, className: round === next && !wait ? "ready" : "" }, action);
      const note = closed(round) ? "Closed" : wait || (round.number ? "" : "Not analysed");
      const cells = [title(round), `${done(round)} of ${round.items.length}`, note, closed(round) ? "" : button];
      return make("tr", {}, ...cells.map((cell) => make("td", {}, cell)));
    });
    byId("rounds").replaceChildren(...rows);
  }

  return { title, done, finished, closed, list };
})();
