//! A report as one page that needs no other file.
//!
//! Everything that a user wrote passes through [`Text`], and only numbers reach an attribute. The
//! script only highlights lines and switches passes; without it the page still shows the final IR.

mod assets;
mod lanes;

use std::fmt::{self, Display, Formatter, Write};

use rustc_hash::FxHashMap;

use super::terminal::{PLAN_COLUMNS, cycles_per_lane, plan_cells};
use super::{Explained, Line, Report};
use riffle_pipeline::Remark;

const LIMITS: &str = "A core starts each instruction on a <i>pipe</i>, a unit that takes about one in each cycle. Some \
    instructions, such as multiplies and shuffles, suit only one or two. A plan is limited by its busiest pipes; by the \
    <i>issue width</i>, which is how many instructions start in a cycle; or by a <i>recurrence</i>, a chain of results that \
    each iteration waits for.";

/// Text that stays text.
struct Text<'a>(&'a str);

impl Display for Text<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|letter| match letter {
            '<' | '>' | '&' | '"' | '\'' => write!(out, "&#{};", u32::from(letter)),
            _ => out.write_char(letter),
        })
    }
}

impl Report {
    /// Source, IR after each pass and assembly side by side, with the plans weighed and the shuffles drawn.
    pub fn html(&self) -> String {
        fmt::from_fn(|out| self.page(out)).to_string()
    }

    fn page(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let name = Text(&self.name);
        writeln!(out, "<!doctype html>\n<html lang=en><meta charset=utf-8><title>{name}: Riffle</title>")?;
        writeln!(out, "<meta name=viewport content='width=device-width'><style>{}</style>", assets::STYLE)?;
        writeln!(
            out,
            "<header><h1>{name}</h1><p>Point at a line to see where it went; click to keep it. Cycles are estimates.</p>"
        )?;
        writeln!(out, "<p>{LIMITS}</p>")?;
        if self.functions.len() > 1 {
            write!(out, "<nav>")?;
            for (index, function) in self.functions.iter().enumerate() {
                write!(out, "<a href=#f{index}>{}</a> ", Text(&function.name))?;
            }
            writeln!(out, "</nav>")?;
        }
        writeln!(out, "</header>")?;
        for (index, function) in self.functions.iter().enumerate() {
            writeln!(out, "<section id=f{index}><h2>{} <small>{}</small></h2>", Text(&function.name), function.cpu)?;
            write!(out, "<div class=cards>")?;
            function.remarks.iter().try_for_each(|(line, remark)| card(out, *line, remark))?;
            writeln!(out, "</div>")?;
            panes(out, function)?;
            write!(out, "<div class=cards>")?;
            function.shuffles.iter().try_for_each(|shuffle| lanes::draw(out, shuffle))?;
            writeln!(out, "</div></section>")?;
        }
        writeln!(out, "<script>{}</script></html>", assets::SCRIPT)
    }
}

fn card(out: &mut Formatter<'_>, line: u32, remark: &Remark) -> fmt::Result {
    let kind = if remark.applied { "applied" } else { "missed" };
    write!(out, "<article class={kind} data-line={line}><h3>{kind} <small>{}", remark.pass)?;
    if line > 0 {
        write!(out, ", line {line}")?;
    }
    write!(out, "</small></h3><p>{}</p>", Text(&remark.message))?;
    if let Some(slowest) = remark.plans.iter().map(cycles_per_lane).reduce(f32::max) {
        write!(out, "<table><tr><th>{}<th>", PLAN_COLUMNS.join("<th>"))?;
        for (index, plan) in remark.plans.iter().enumerate() {
            let cells = plan_cells(&remark.plans, index).join("<td>");
            write!(out, "<tr{}><td>{cells}", if plan.chosen { " class=chosen" } else { "" })?;
            let share = 100.0 * cycles_per_lane(plan) / slowest.max(f32::EPSILON);
            write!(out, "<td class=bar><i style='width:{share:.0}%'></i>")?;
        }
        write!(out, "</table>")?;
    }
    writeln!(out, "</article>")
}

fn panes(out: &mut Formatter<'_>, function: &Explained) -> fmt::Result {
    write!(out, "<div class=panes><div><h3>{}</h3><div class='code source'>", Text(&function.source.file))?;
    for (line, text) in &function.source.lines {
        writeln!(out, "<div data-line={line}>{}</div>", Text(text))?;
    }
    write!(out, "</div></div><div><h3>IR <select aria-label='After pass'>")?;
    // Most lines outlive many passes, so each is written once, and a stage lists the numbers of its own.
    let last = function.stages.last().map_or(&[][..], |stage| &stage.lines);
    let mut lines = Vec::from_iter(last);
    let mut numbers: FxHashMap<&Line, usize> = last.iter().zip(0..).collect();
    for (index, stage) in function.stages.iter().enumerate() {
        let own = stage.lines.iter().map(|line| {
            *numbers.entry(line).or_insert_with(|| {
                lines.push(line);
                lines.len() - 1
            })
        });
        let own = Vec::from_iter(own);
        let runs = own.chunk_by(|a, b| a + 1 == *b).map(|run| format!("[{},{}]", run[0], run[0] + run.len()));
        let selected = if index + 1 == function.stages.len() { " selected" } else { "" };
        let (runs, after) = (Vec::from_iter(runs).join(","), if index > 0 { "after " } else { "" });
        write!(out, "<option value=[{runs}]{selected}>{after}{}</option>", stage.pass)?;
    }
    write!(out, "</select></h3>")?;
    code(out, "code stage", last)?;
    write!(out, "<template>")?;
    lines[last.len()..].iter().try_for_each(|line| writeln!(out, "{} {}", line.origin, Text(&line.text)))?;
    write!(out, "</template>")?;
    write!(out, "</div><div><h3>Assembly</h3>")?;
    code(out, "code assembly", &function.assembly)?;
    writeln!(out, "</div></div>")
}

fn code(out: &mut Formatter<'_>, classes: &str, lines: &[Line]) -> fmt::Result {
    write!(out, "<div class='{classes}'>")?;
    lines.iter().try_for_each(|line| writeln!(out, "<div data-line={}>{}</div>", line.origin, Text(&line.text)))?;
    write!(out, "</div>")
}
