//! A report as one page that needs no other file.
//!
//! Everything that a user wrote passes through [`Text`], and only numbers reach an attribute. The
//! script only highlights lines and switches passes; without it the page still shows the final IR.

mod assets;
mod lanes;

use std::fmt::{self, Display, Formatter, Write};

use super::terminal::{PLAN_COLUMNS, cycles_per_lane, plan_cells};
use super::{Explained, Line, Report};
use riffle_pipeline::Remark;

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
    for (line, text) in (function.source.first..).zip(&function.source.lines) {
        writeln!(out, "<div data-line={line}>{}</div>", Text(text))?;
    }
    write!(out, "</div></div><div><h3>IR <select aria-label='After pass'>")?;
    let is_last = |index: usize| index + 1 == function.stages.len();
    for (index, stage) in function.stages.iter().enumerate() {
        let (selected, after) = (if is_last(index) { " selected" } else { "" }, if index > 0 { "after " } else { "" });
        write!(out, "<option{selected}>{after}{}</option>", stage.pass)?;
    }
    write!(out, "</select></h3>")?;
    for (index, stage) in function.stages.iter().enumerate() {
        code(out, if is_last(index) { "class='code stage'" } else { "class='code stage' hidden" }, &stage.lines)?;
    }
    write!(out, "</div><div><h3>Assembly</h3>")?;
    code(out, "class='code assembly'", &function.assembly)?;
    writeln!(out, "</div></div>")
}

fn code(out: &mut Formatter<'_>, attributes: &str, lines: &[Line]) -> fmt::Result {
    write!(out, "<div {attributes}>")?;
    lines.iter().try_for_each(|line| writeln!(out, "<div data-line={}>{}</div>", line.origin, Text(&line.text)))?;
    write!(out, "</div>")
}
