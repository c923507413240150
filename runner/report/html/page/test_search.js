// Finds the tests that hold every word of a query, in any case, anywhere in what is known of them.

/** @param {string} query */
function wordsOf(query) {
  return query.toLowerCase().split(/\s+/).filter(Boolean);
}

/**
 * All texts of a test but its id.
 * @param {number} test
 * @return {Pooled[]}
 */
function textsOfTest(test) {
  const texts = [run.tests.message[test], ...run.tests.passages[test] ?? []];
  for (const finding of findingsOfTest.get(test) ?? []) {
    const {title, summary, subject, signature, output} = run.findings[finding];
    texts.push(title, summary, subject, signature, output);
  }
  texts.push(run.tests.entry[test]);
  return texts;
}

class TestSearch {
  constructor() {
    this.ids = run.tests.rest.map((_, test) => testId(test).toLowerCase());
    this.texts = run.texts.map(text => text.toLowerCase());
  }

  /**
   * @param {number[]} tests
   * @param {string} word
   */
  narrow(tests, word) {
    const holds = this.texts.map(text => text.includes(word));
    return tests.filter(
        test => this.ids[test].includes(word) || textsOfTest(test).some(text => holds[text]));
  }

  /**
   * The line in which a word was found that the id lacks; empty when there is none.
   * @param {number} test
   * @param {string[]} words
   */
  excerpt(test, words) {
    const word = words.find(word => !this.ids[test].includes(word));
    const pooled = word && textsOfTest(test).find(text => this.texts[text].includes(word));
    if (!word || !pooled) return '';
    const text = run.texts[pooled];
    const at = this.texts[pooled].indexOf(word);
    const start = Math.max(text.lastIndexOf('\n', at) + 1, at - 30);
    return text.slice(start, at + 200).split('\n')[0].trim();
  }
}

/**
 * Appends `text` to `element`, with the first of its matches marked.
 * @param {Element} element
 * @param {string} text
 * @param {string[]} words
 */
function addMarked(element, text, words) {
  let done = 0;
  const pattern = words.map(word => word.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|');
  for (const {0: match, index = 0} of pattern ? text.matchAll(new RegExp(pattern, 'gi')) : []) {
    if (element.childElementCount === 100) break;
    element.append(text.slice(done, index));
    add(element, 'mark', '', match);
    done = index + match.length;
  }
  element.append(text.slice(done));
}
