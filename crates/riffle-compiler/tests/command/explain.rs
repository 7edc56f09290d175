//! `riffle explain` in its three forms. The page is tried in a browser.

use std::os::unix::fs::MetadataExt;

use riffle_pipeline::tools::Tool;

use super::Desk;

/// The loop is on line 4. Its names and its text try to be markup.
const SOURCE: &str = r#"void mix(const float *restrict in, float *restrict out, int n) __asm__("<b id=name>");
void mix(const float *restrict in, float *restrict out, int n) {
    // </div></script><script>document.title = 'ran'</script> &lt;
    for (int i = 0; i < n; i++)
        out[i] = in[2 * i] - 3 * in[2 * i + 1];
}
"#;

/// Uses the page as a reader would, and leaves what it saw in the title.
const READER: &str = "<script>
const lit = pane => [...document.querySelectorAll(pane + ' .lit')].map(line => line.textContent).join();
const seen = { script: document.title.includes('mix.c'), name: !document.querySelector('#name') };
seen.text = document.querySelector('.source [data-line=\"3\"]').textContent.endsWith('/script> &lt;');
const assembly = document.querySelector('.assembly');
const top_lines = [...assembly.children].filter(line => line.offsetTop >= assembly.scrollTop).slice(0, 12);
seen.opening = assembly.scrollTop > 0 && top_lines.some(line => line.textContent.includes('.4s'));
seen.legend = document.querySelector('header').textContent.includes('pipe');
document.querySelector('.source [data-line=\"5\"]').click();
seen.linked = lit('.assembly').includes('.4s') && lit('.stage').includes('x float>');
const passes = document.querySelector('select');
passes.selectedIndex = 0;
passes.dispatchEvent(new Event('change'));
seen.passes = lit('.stage').includes('load float') && passes.length > 2;
seen.plans = document.querySelector('tr.chosen').textContent.includes('lanes');
seen.lanes = document.querySelector('.shuffle svg').getBoundingClientRect().height > 20;
document.title = 'wrong: [' + Object.keys(seen).filter(key => !seen[key]) + ']';
</script>";

#[test]
fn a_remark_stands_on_its_source_line() {
    let desk = Desk::new().with("mix.c", SOURCE);
    let said = desk.run("explain mix.c --cpu neoverse-n1");
    for wanted in ["remark: ", "mix.c:4:", "for (int i = 0; i < n; i++)", "scalar", "limited by"] {
        assert!(said.contains(wanted), "no `{wanted}` in\n{said}");
    }
    assert!(!said.contains('\u{1b}'));

    let report: serde_json::Value = serde_json::from_str(&desk.run("explain mix.c --json")).unwrap();
    let function = &report["functions"][0];
    assert!(function["name"].as_str().unwrap().ends_with("<b id=name>"));
    assert_eq!(function["remarks"][0]["line"], 4);
    assert_eq!(function["remarks"][0]["plans"][0]["width"], 1);
}

#[test]
fn without_its_source_the_ir_stands_in() {
    let desk = Desk::new().with("mix.c", SOURCE);
    desk.run("compile mix.c -O0 -X -gline-tables-only -o mix.ll");
    assert!(desk.run("explain mix.ll").contains("mix.c:4:"));
    std::fs::remove_file(desk.path("mix.c")).unwrap();
    assert!(desk.run("explain mix.ll").contains("mix.ll:"));
}

#[test]
fn the_page_links_its_panes_and_keeps_text_as_text() {
    let desk = Desk::new().with("mix.c", SOURCE);
    desk.run("explain mix.c -o page.html");
    let page = desk.read("page.html");
    assert!(["src=", "url(", "http"].iter().all(|reference| !page.contains(reference)), "the page needs another file");
    let desk = desk.with("read.html", page + READER);

    let mut browser = Tool::Chromium.command().unwrap();
    browser.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync", "--dump-dom"]);
    browser.args(["--disable-background-networking", "--disable-component-update"]);
    // Chromium's sandbox refuses to start as root.
    browser.args((desk.path("read.html").metadata().unwrap().uid() == 0).then_some("--no-sandbox"));
    browser.arg(format!("--user-data-dir={}", desk.path("profile").display()));
    let output = browser.arg(format!("file://{}", desk.path("read.html").display())).output().unwrap();
    let [dom, errors] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    let title = dom.split_once("<title>").and_then(|(_, rest)| rest.split_once("</title>"));
    assert_eq!(title.map(|(title, _)| title), Some("wrong: []"), "{errors}");
}

#[test]
fn the_page_quotes_nothing_between_a_function_and_what_it_inlines() {
    let filler = "// unrelated\n".repeat(100);
    let source = format!("static int twice(int x) {{ return 2 * x; }}\n{filler}int f(int x) {{ return twice(x); }}\n");
    let desk = Desk::new().with("far.c", source);
    desk.run("explain far.c -o page.html");
    let page = desk.read("page.html");
    assert!(page.contains("return 2 * x") && page.matches("unrelated").count() < 10);
}
