// All that is known of one test.

/**
 * @param {Element} pane
 * @param {number} test
 * @param {string[]} words Those of the search, to be marked.
 */
function showTestDetail(pane, test, words) {
  const {outcome, duration, entry, message, passages} = run.tests;
  pane.replaceChildren();
  const title = add(pane, 'header');
  addCopyButton(title, add(add(title, 'h3'), 'code', '', testId(test)));
  const facts = add(pane, 'p', 'counts');
  add(facts, 'span', `outcome ${run.outcomes[outcome[test]]}`, outcomeWords(outcome[test]));
  if (duration[test]) add(facts, 'span', 'quiet', timeWords(duration[test]));
  add(facts, 'span', 'quiet', `entry ${run.texts[entry[test]]}`);
  addLink(facts, 'link', testHash(test));

  const addPassage = (/** @type {string} */ heading, /** @type {Pooled} */ text) => {
    if (!text) return;
    add(pane, 'h4', '', heading);
    addMarked(add(pane, 'pre'), run.texts[text], words);
  };
  const findings = (findingsOfTest.get(test) ?? []).slice(0, 20);
  if (!findings.some(finding => run.findings[finding].summary === message[test])) {
    addPassage('Message', message[test]);
  }
  for (const finding of findings) {
    const {title, summary, output} = run.findings[finding];
    const heading = add(pane, 'h4');
    if (document.querySelector(findingHash(finding))) {
      addLink(heading, run.texts[title], findingHash(finding));
    } else {
      heading.append(run.texts[title]);
    }
    addMarked(add(pane, 'p'), run.texts[summary], words);
    addPassage('Last output', output);
  }
  const further = passages[test] ?? [];
  for (let index = 0; index < further.length; index += 2) {
    addPassage(run.texts[further[index]], further[index + 1]);
  }
}
