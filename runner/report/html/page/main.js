// Adds to the page all that needs a script.

/** @param {() => void} repaint */
function addNavigation(repaint) {
  const navigation = add(document.getElementById('top') ?? document.body, 'nav');
  for (const heading of document.querySelectorAll('section > h2')) {
    addLink(navigation, heading.textContent ?? '', `#${heading.parentElement?.id}`);
  }
  const system = matchMedia('(prefers-color-scheme: dark)');
  const root = document.documentElement.style;
  system.addEventListener('change', repaint);
  addButton(navigation, '◐', () => {
    const dark = root.colorScheme ? root.colorScheme === 'dark' : system.matches;
    root.colorScheme = dark ? 'light' : 'dark';
    repaint();
  }, 'Switch between light and dark');
}

function completeCards() {
  for (const line of document.querySelectorAll('.copyable')) {
    if (line.parentElement) addCopyButton(line.parentElement, line);
  }
  for (const links of document.querySelectorAll('.card .links')) {
    const number = Number(links.closest('.card')?.id.replace('finding-', ''));
    const {test, gang} = run.findings[number - 1];
    if (test >= 0) addLink(links, 'test', testHash(test));
    if (gang >= 0) addLink(links, 'timeline', `#timeline-${number}`);
  }
}

document.addEventListener('DOMContentLoaded', () => {
  for (const standIn of document.querySelectorAll('.unscripted')) standIn.remove();
  const [testSection, timelineSection] =
      ['tests', 'timeline'].map(id => document.getElementById(id));
  const tests = testSection && new TestList(testSection);
  const timeline = timelineSection && new TimelineView(timelineSection);
  addNavigation(() => timeline?.paint());
  completeCards();
  onKeys(document.body, {'/': () => tests?.search.focus()});
  addEventListener('hashchange', () => followHash(tests, timeline));
  // A link to the address that is shown already changes no hash.
  addEventListener('click', ({target}) => {
    const link = target instanceof Element ? target.closest('a') : null;
    if (link?.href === location.href) followHash(tests, timeline);
  });
  followHash(tests, timeline);
});
