//! The best code for one mask, alone and inside a loop, found by compiling two small functions.

use std::fmt::Write;

use riffle_ir::{Type, mask};

use super::costs::four_kinds;
use super::{Line, assembly_lines};
use riffle_pipeline::Error;
use riffle_pipeline::{Pipeline, Settings, explain};

/// The lines of the shuffle in the two functions.
const ALONE: u32 = 2;
const IN_LOOP: u32 = 10;

/// Describes the shuffle of two vectors of type `ty`, such as `<4 x i32>`, by a mask such as `0,5,_,7`.
pub fn describe(settings: &Settings, ty: &str, mask: &str) -> Result<String, Error> {
    let (lanes, lane) =
        parse_type(ty).ok_or_else(|| Error::new(format!("`{ty}` is not a vector type such as `<16 x i8>`")))?;
    let mask = parse_mask(mask, lanes)?;
    let entry = |&read: &i32| if read < 0 { "i32 poison".into() } else { format!("i32 {read}") };
    let (source, result) = (format!("<{lanes} x {lane}>"), format!("<{} x {lane}>", mask.len()));
    let entries = Vec::from_iter(mask.iter().map(entry)).join(", ");
    let shuffle = format!("%r = shufflevector {source} %a, {source} %b, <{} x i32> <{entries}>", mask.len());
    let text = format!(
        "define {result} @alone({source} %a, {source} %b) {{
           {shuffle}
           ret {result} %r
         }}
         define void @in_loop(ptr %p, ptr %q, ptr %out, i1 %again) {{
           br label %loop
         loop:
           %a = load volatile {source}, ptr %p
           %b = load volatile {source}, ptr %q
           {shuffle}
           store volatile {result} %r, ptr %out
           br i1 %again, label %loop, label %done
         done:
           ret void
         }}"
    );
    let (pipeline, mut module) = Pipeline::read(settings, &text, None).map_err(|error| Error::new(error.message))?;
    let mut out = diagram(&mask, lanes);
    for (func, (title, line)) in module.functions.iter_mut().zip([("Alone", ALONE), ("In a loop", IN_LOOP)]) {
        let target = pipeline.target(func);
        let traced = target.trace(func, &module.cx).map_err(|failure| explain(failure, &module.cx[func.symbol]));
        let (code, mut costs) = traced.map_err(|error| Error::new(error.message))?;
        let costs = costs.remove(&line).unwrap_or_default();
        let ([_, size, latency, _], cpu) = (four_kinds(&costs), target.core());
        _ = writeln!(
            out,
            "\n{title}, on {cpu}: size {size}, throughput {:.2} cycles, latency {latency}, set-up {}",
            costs.cycles, costs.setup
        );
        let listing = assembly_lines(&code, &module.cx);
        let label = listing.iter().position(|line| line.text.ends_with(':'));
        let loop_start = if line == IN_LOOP { label.unwrap_or(0) } else { 0 };
        let is_shown = |(_, shown): &(usize, &Line)| {
            shown.origin == line || line == ALONE && !matches!(shown.text.trim(), "ret" | "retq")
        };
        for (index, Line { text, .. }) in listing.iter().enumerate().filter(is_shown) {
            _ = writeln!(out, "{}{text}", if index < loop_start { "  before:" } else { "" });
        }
    }
    Ok(out)
}

fn parse_type(text: &str) -> Option<(usize, &str)> {
    let (lanes, lane) = text.trim().strip_prefix('<')?.strip_suffix('>')?.split_once('x')?;
    let (lanes, lane) = (lanes.trim().parse().ok()?, lane.trim());
    ((1..=Type::MAX_LANES as usize).contains(&lanes) && lane.chars().all(char::is_alphanumeric))
        .then_some((lanes, lane))
}

/// Lanes between commas. `_` or `poison` is a lane that does not matter, and a final `...` continues the last step.
fn parse_mask(text: &str, lanes: usize) -> Result<Vec<i32>, Error> {
    let (range, mut mask) = (0..2 * lanes as i32, Vec::new());
    for entry in text.split(',').map(str::trim) {
        match (entry, &mask[..]) {
            ("_" | "poison" | "undef" | "-1", _) => mask.push(mask::POISON),
            ("..." | "…", &[.., before, last]) if before >= 0 && last >= 0 => {
                let rest = (1..).map(|steps| last + steps * (last - before)).take_while(|read| range.contains(read));
                mask.extend(rest.take(lanes.saturating_sub(mask.len())));
            }
            _ => mask.push(entry.parse().ok().filter(|read| range.contains(read)).ok_or_else(|| {
                Error::new(format!(
                    "`{entry}` is not a lane: two vectors of {lanes} have lanes 0 to {}, and `_` is any",
                    range.end - 1
                ))
            })?),
        }
    }
    Ok(mask)
}

/// The name of a source lane, such as `b3`.
pub(super) fn lane_name(read: i32, lanes: usize) -> String {
    match usize::try_from(read) {
        Ok(read) => format!("{}{}", ["a", "b"][read / lanes], read % lanes),
        Err(_) => "_".into(),
    }
}

/// The operands with the lanes that are read, and the result, as rows of boxes.
fn diagram(mask: &[i32], lanes: usize) -> String {
    let width = lane_name(lanes as i32 - 1, lanes).len();
    let mut out = String::new();
    let mut row = |title: &str, cells: Vec<String>| {
        for (index, cells) in cells.chunks(16).enumerate() {
            let cells = Vec::from_iter(cells.iter().map(|cell| format!("{cell:>width$}"))).join("|");
            _ = writeln!(out, "{:6} |{cells}|", if index == 0 { title } else { "" });
        }
    };
    for (operand, title) in
        ["a", "b"].into_iter().enumerate().filter(|&(operand, _)| mask::operands_read(mask, lanes)[operand])
    {
        let cell = |read: i32| if mask.contains(&read) { lane_name(read, lanes) } else { ".".into() };
        row(title, mask::sequence(operand * lanes, lanes).into_iter().map(cell).collect());
    }
    row("result", mask.iter().map(|&read| lane_name(read, lanes)).collect());
    out
}
