// Addresses within the page: #finding-3, #timeline-3, and #test=ID with &entry=NAME where needed.

/** @param {number} finding */
function findingHash(finding) {
  return `#finding-${finding + 1}`;
}

/**
 * By name, so that it still holds when a running run's page has been rewritten.
 * @param {number} test
 */
function testHash(test) {
  const query = new URLSearchParams({test: testId(test)});
  const hash = `#${query}`;
  if (testAt(hash) === test) return hash;
  query.set('entry', run.texts[run.tests.entry[test]]);
  return `#${query}`;
}

/**
 * @param {string} hash
 * @return {number} -1 when it names no test.
 */
function testAt(hash) {
  const query = new URLSearchParams(hash.slice(1));
  const [id, entry] = [query.get('test'), query.get('entry')];
  if (id === null) return -1;
  return run.tests.rest.findIndex(
      (rest, test) => id.endsWith(rest) && testId(test) === id &&
          (entry === null || run.texts[run.tests.entry[test]] === entry));
}

/**
 * Shows what the address names.
 * @param {TestList|null} tests
 * @param {TimelineView|null} timeline
 */
function followHash(tests, timeline) {
  const [, place, number] = /^#(finding|timeline)-(\d+)$/.exec(location.hash) ?? [];
  const finding = run.findings[Number(number) - 1];
  if (!finding) return tests?.reveal(testAt(location.hash));
  if (place === 'timeline') return timeline?.reveal(finding);
  const card = document.getElementById(location.hash.slice(1));
  if (!card) return tests?.reveal(finding.test);
  card.closest('details')?.setAttribute('open', '');
  card.scrollIntoView();
}
