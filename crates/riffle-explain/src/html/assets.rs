//! The page's style sheet and script.

pub const STYLE: &str = "
:root { color-scheme: light dark;
  --page: light-dark(#f5f6f8, #14171c); --card: light-dark(#fff, #1d2128); --edge: light-dark(#d8dce3, #343a45);
  --ink: light-dark(#1c2128, #dde2ea); --dim: light-dark(#5d6775, #96a0af); --lit: light-dark(#fff0b8, #4a4020);
  --good: light-dark(#187a48, #55c98c); --bad: light-dark(#a85a00, #f0a94b); --link: light-dark(#1560c0, #7db4ff) }
body { margin: 0; padding: 16px 24px; background: var(--page); color: var(--ink); font: 14px/1.45 system-ui, sans-serif }
h1 { margin: 0; font-size: 20px } h2 { margin: 20px 0 10px; font-size: 17px } h3 { margin: 0; font-size: 13px }
h1, h2, h3, p { overflow-wrap: anywhere } p { margin: 4px 0 } a { margin-right: 8px; color: var(--link) }
small, header p, th { color: var(--dim); font-size: 13px; font-weight: 400 }
.cards { display: flex; flex-wrap: wrap; gap: 12px; align-items: start; margin: 12px 0 }
article, .panes > div { background: var(--card); border: 1px solid var(--edge); border-radius: 6px }
article { box-sizing: border-box; max-width: min(640px, 100%); padding: 8px 12px; overflow-x: auto }
article.shuffle { max-width: 100% } article.lit { outline: 3px solid var(--lit) }
.applied h3, .chosen { color: var(--good) } .missed h3 { color: var(--bad) } .chosen { font-weight: 600 }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums; white-space: nowrap }
td, th { padding: 0 14px 0 0; text-align: right } :is(td, th):is(:first-child, :nth-child(5)) { text-align: left }
.bar { width: 120px; padding: 0 } .bar i { display: block; height: 8px; min-width: 2px; background: var(--dim) }
.chosen i { background: var(--good) }
.panes { display: grid; grid-template-columns: 3fr 4fr 2.4fr; gap: 12px } .panes > div { min-width: 0 }
.panes h3 { display: flex; gap: 8px; align-items: center; min-height: 32px; padding: 0 12px; border-bottom: 1px solid var(--edge) }
.code { position: relative; max-height: 52vh; padding: 6px 0; overflow: auto; font: 12px/1.5 ui-monospace, monospace }
.code div { box-sizing: border-box; width: max-content; min-width: 100%; min-height: 1.5em; padding: 0 12px; white-space: pre }
.code .lit { background: var(--lit) }
.source div::before { content: attr(data-line); display: inline-block; width: 4ch; margin-right: 2ch; color: var(--dim); text-align: right }
svg { display: block; margin-top: 6px } path { fill: none; stroke: hsl(var(--hue) 60% 55%); stroke-width: 1.3 }
rect { fill: light-dark(hsl(var(--hue) 70% 84%), hsl(var(--hue) 40% 30%)) } rect.idle { fill: var(--page) }
text { fill: var(--ink); font: 10px ui-monospace, monospace; text-anchor: middle }
@media (max-width: 900px) { .panes { grid-template-columns: 1fr } }
";

pub const SCRIPT: &str = r"
const isLabel = line => /^[^ ]+:/.test(line.textContent);
const isVector = line => /<\d+ x |\.\d+[bhsd]\b|\bq\d|%ymm|^ *v(p|\w+p[sd] )/.test(line.textContent);
// A line's code may be in a vector loop, its remainders and their guards. The block with most vector work shows it best.
const bestBlock = pane => {
  const blocks = [[]];
  for (const line of pane.children) isLabel(line) ? blocks.push([line]) : blocks.at(-1).push(line);
  const lit = blocks.filter(block => block.some(line => line.classList.contains('lit')));
  return lit.sort((a, b) => b.filter(isVector).length - a.filter(isVector).length)[0];
};
for (const section of document.querySelectorAll('section')) {
  let kept = (section.querySelector('.applied') ?? section.querySelector('.missed'))?.dataset.line ?? '0';
  const lineOf = event => event.target.closest('[data-line]')?.dataset.line ?? '0';
  const light = line => {
    section.querySelectorAll('.lit').forEach(element => element.classList.remove('lit'));
    if (line !== '0') section.querySelectorAll(`[data-line='${line}']`).forEach(element => element.classList.add('lit'));
  };
  const reveal = except => {
    light(kept);
    for (const pane of section.querySelectorAll('.code')) {
      const block = bestBlock(pane);
      if (!block || pane.contains(except)) continue;
      const fromTop = !except && !pane.classList.contains('source');
      const shown = fromTop ? block[0] : block.find(line => line.classList.contains('lit'));
      pane.scrollTop = shown.offsetTop - (fromTop ? 0 : pane.clientHeight / 4);
    }
  };
  section.addEventListener('mouseover', event => light(lineOf(event) === '0' ? kept : lineOf(event)));
  section.addEventListener('mouseleave', () => light(kept));
  section.addEventListener('click', event => {
    if (lineOf(event) === '0') return;
    kept = lineOf(event);
    reveal(event.target);
  });
  const stage = section.querySelector('.stage');
  const earlier = entry => {
    const [line, space] = [document.createElement('div'), entry.indexOf(' ')];
    [line.dataset.line, line.textContent] = [entry.slice(0, space), entry.slice(space + 1)];
    return line;
  };
  let lines;
  section.querySelector('select').addEventListener('change', event => {
    lines ??= [...stage.children, ...section.querySelector('template').content.textContent.split('\n').map(earlier)];
    stage.replaceChildren();
    for (const run of JSON.parse(event.target.value)) lines.slice(...run).forEach(line => stage.append(line.cloneNode(true)));
    reveal(null);
  });
  reveal(null);
}
";
