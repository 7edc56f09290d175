//! A report for other tools.

use serde_json::{Value, json};

use super::{Explained, Line, Report, Shuffle};
use riffle_pipeline::{Plan, Remark};

/// An estimate, without the digits that mean nothing.
pub(super) fn rounded(cycles: f32) -> f64 {
    (f64::from(cycles) * 1000.0).round() / 1000.0
}

fn line_number(line: u32) -> Option<u32> {
    (line > 0).then_some(line)
}

fn each<T>(items: &[T], describe: impl Fn(&T) -> Value) -> Value {
    items.iter().map(describe).collect()
}

impl Report {
    /// The remarks, shuffles and assembly of each function as a JSON document.
    pub fn json(&self) -> String {
        format!("{:#}\n", json!({ "input": self.name, "functions": each(&self.functions, function) }))
    }
}

fn function(function: &Explained) -> Value {
    let shuffle = |Shuffle { source, mask, origin }: &Shuffle| json!({ "line": line_number(*origin), "type": source.to_string(), "mask": mask[..] });
    let instruction = |Line { text, origin }: &Line| json!({ "line": line_number(*origin), "text": text.trim() });
    json!({
        "name": function.name,
        "cpu": function.cpu,
        "file": function.source.file,
        "remarks": each(&function.remarks, remark),
        "shuffles": each(&function.shuffles, shuffle),
        "assembly": each(&function.assembly, instruction),
    })
}

fn remark((line, remark): &(u32, Remark)) -> Value {
    let plan = |&Plan { width, cycles, instructions, limit, chosen, .. }: &Plan| json!({ "width": width, "cycles": rounded(cycles), "instructions": instructions, "limit": limit, "chosen": chosen });
    json!({
        "line": line_number(*line),
        "pass": remark.pass,
        "applied": remark.applied,
        "message": remark.message,
        "plans": each(&remark.plans, plan),
    })
}
