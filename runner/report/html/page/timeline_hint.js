// Tells what lies under the pointer.

/**
 * @param {TimelineFrame} frame
 * @param {Lane} lane
 * @param {number} x
 * @return {{lines: string[], hash?: () => string}|null} `hash` is where a click leads.
 */
function hintAt(frame, lane, x) {
  const near = lane.marks.filter(({time}) => Math.abs(frame.x(time) - x) <= 8);
  const mark = near.find(({action}) => !action) ?? near[0];
  if (mark) {
    const {title, subject, summary, time} = run.findings[mark.finding];
    const hash = () => findingHash(mark.finding);
    if (!mark.action) return {hash, lines: [title, subject, summary].map(text => run.texts[text])};
    const lines = near.slice(0, 3).map(({rank, action}) => `rank ${rank}: ${action}`);
    if (near.length > 3) lines.push(`and ${near.length - 3} more`);
    const delay = timeWords(Math.max(1, mark.time - time));
    return {hash, lines: [`${delay} after: ${run.texts[title]}`, ...lines]};
  }

  const bar = lane.bars.find(({start, end}) => frame.x(start) - 1 <= x && x <= frame.x(end) + 3);
  if (!bar || x < LABEL_WIDTH) return null;
  const {entry, attempt, round, tests} = bar.gang;
  const who = `${laneName(lane)} on ${bar.host}, entry ${run.texts[entry]}` +
      (attempt ? `, retry ${attempt}` : '') + (round ? `, round ${round}` : '');
  const patches = lane.spawned ? [] : frame.patchesOf(bar.gang);
  const patch = patches.filter(({left, width}) => left - 1 <= x && x <= left + width + 1).pop();
  if (!patch) return {lines: [who, `lived for ${timeWords(bar.end - bar.start)}`]};
  const length = tests.length[tests.test.indexOf(patch.test)];
  return {
    hash: () => testHash(patch.test),
    lines: [testId(patch.test), `${outcomeWords(patch.outcome)}, ${timeWords(length)}`, who],
  };
}
