//! A report for the terminal: each remark on its source line, with the plans that were weighed.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::{Explained, Report};
use riffle_pipeline::{Plan, Remark};

/// The headings of a table of plans, and its rows.
pub(super) const PLAN_COLUMNS: [&str; 5] = ["plan", "instructions", "cycles", "per lane", "limited by"];

pub(super) fn plan_cells(plans: &[Plan], index: usize) -> [String; 5] {
    let plan = &plans[index];
    [
        label(plans, index),
        plan.instructions.to_string(),
        format!("{:.2}", plan.cycles),
        format!("{:.2}", cycles_per_lane(plan)),
        plan.limit.into(),
    ]
}

/// Vector plans of one width differ in how they pack their lanes, and are told apart by a letter.
fn label(plans: &[Plan], index: usize) -> String {
    let (width, first_vector) = (plans[index].width, usize::from(plans[0].width == 1));
    let name = match width {
        _ if index < first_vector => return "scalar".into(),
        1 => "packed".into(),
        _ => format!("{width} lanes"),
    };
    let as_wide = || (first_vector..plans.len()).filter(|&other| plans[other].width == width);
    let letter = if as_wide().count() > 1 { as_wide().zip('a'..).find(|&(other, _)| other == index) } else { None };
    letter.map_or(name.clone(), |(_, letter)| format!("{name} {letter}"))
}

pub(super) fn cycles_per_lane(plan: &Plan) -> f32 {
    plan.cycles / plan.width.max(1) as f32
}

impl Report {
    /// The remarks as text, in colour if `styled`.
    pub fn terminal(&self, styled: bool) -> String {
        let renderer = if styled { Renderer::styled() } else { Renderer::plain() };
        let remarks =
            self.functions.iter().flat_map(|function| function.remarks.iter().map(move |remark| (function, remark)));
        let shown =
            remarks.map(|(function, (line, remark))| renderer.render(&[group(function, *line, remark)]) + "\n\n");
        let text: String = shown.collect();
        if text.is_empty() {
            "Nothing here is a loop or a group of like operations that could be vectorized.\n".into()
        } else {
            text
        }
    }
}

fn group<'a>(function: &'a Explained, line: u32, remark: &'a Remark) -> Group<'a> {
    let level = if remark.applied { Level::NOTE.with_name("remark") } else { Level::WARNING.with_name("missed") };
    let mut group = Group::with_title(level.primary_title(remark.message.as_str()));
    let place = format!("{} in `{}`", remark.pass, function.name.escape_debug());
    group = match function.source.lines.get(&line).map(|text| text.trim_end()) {
        Some(text) => {
            let mark = AnnotationKind::Primary.span(text.len() - text.trim_start().len()..text.len()).label(place);
            group.element(
                Snippet::source(text).path(function.source.file.as_str()).line_start(line as usize).annotation(mark),
            )
        }
        None => group.element(Level::NOTE.message(place)),
    };
    if remark.plans.is_empty() {
        return group;
    }
    let row = |chosen: bool, [plan, size, cycles, each, limit]: [String; 5]| {
        format!("\n{} {plan:10}{size:>12}{cycles:>8}{each:>10}  {limit}", if chosen { '>' } else { ' ' })
    };
    let rows: String = remark
        .plans
        .iter()
        .enumerate()
        .map(|(index, plan)| row(plan.chosen, plan_cells(&remark.plans, index)))
        .collect();
    group.element(Level::NOTE.message(format!(
        "estimates for {}{}{rows}",
        function.cpu,
        row(false, PLAN_COLUMNS.map(String::from))
    )))
}
