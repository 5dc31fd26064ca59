// A refused upload has only a sentence to say why, which is written for programs' options.

const LISTING = / Its columns are: (.*)\.(?: If it has no header row.*)?$/s;
const QUOTED = /'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"/g;
const ESCAPE = /\\(?:x(\w{2})|u(\w{4})|U(\w{8})|(.))/g;

function unescaped(_, byte, short, long, letter) {
  if (letter) return { n: "\n", r: "\r", t: "\t" }[letter] ?? letter;
  return String.fromCodePoint(parseInt(byte ?? short ?? long, 16));
}

/** The file's columns, if the refusal lists them. One that is cut short or repeated gets its position. */
export function columnsIn(error) {
  const listing = error.message.match(LISTING)?.[1];
  if (!listing) return null;
  const names = [...listing.matchAll(QUOTED)].map((match) => (match[1] ?? match[2]).replace(ESCAPE, unescaped));
  const isUnclear = (name) => name.endsWith("…") || names.indexOf(name) !== names.lastIndexOf(name);
  return names.map((name, at) => (isUnclear(name) ? `${name} #${at + 1}` : name));
}

/** The same refusal, pointing to the page's controls. */
export function reworded(error) {
  const advice = error.message.includes(" has no column for ")
    ? " Choose the role of each such column, or give a value that the file lacks."
    : "";
  const message = error.message
    .replace(LISTING, advice)
    .replace(/ \(pass column=[^)]*\)/g, "")
    .replaceAll(" and has no column for ", ", nor for ")
    .replace(/Pass date_format=.*$/, "Choose the date format.")
    .replace(/Pass decimal=.*$/, "Choose the decimal mark.")
    .replace(/Pass column=.*$/, "Choose the role of one of them.")
    .replace(/Check the options `column`.*$/, "Check the columns’ roles and the date format.");
  return new Error(message);
}
