//! A line of costs for each instruction, in the format of LLVM's `print<cost-model>`.

use std::fmt::Write;
use std::str::FromStr;

use riffle_codegen::cost::Costs;
use riffle_ir::analysis::Uses;
use riffle_ir::{Builder, Function, Module, Op, Type, Value};
use serde_json::json;

use crate::llvm_cost::{self, Estimate};
use riffle_pipeline::Error;
use riffle_pipeline::{Architecture, Pipeline, explain};

/// Which costs to print: one of the four, or all.
#[derive(Clone, Copy, Debug)]
pub struct Kind(Option<usize>);

impl FromStr for Kind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Kind, Error> {
        const NAMES: [&str; 5] = ["throughput", "code-size", "latency", "size-latency", "all"];
        let index =
            NAMES.iter().position(|&known| known == name).ok_or_else(|| Error::unknown("cost kind", name, NAMES))?;
        Ok(Kind((index < 4).then_some(index)))
    }
}

/// Riffle's costs of a module's instructions, as `riffle llc` would compile them.
pub struct Table(Vec<(String, Vec<Row>)>);

struct Row {
    text: String,
    line: u32,
    costs: Costs,
}

pub(super) fn four_kinds(costs: &Costs) -> Estimate {
    [costs.throughput, costs.code_size, costs.latency, costs.size_latency()]
}

impl Table {
    /// Leaves the module as it was.
    pub fn measure(pipeline: &Pipeline<'_>, module: &mut Module) -> Result<Table, Error> {
        let mut table = Vec::new();
        for index in 0..module.functions.len() {
            let costs = measure(pipeline, module, index)?;
            let func = &module.functions[index];
            let row =
                |((value, text), costs): ((Value, String), _)| Row { text, line: func[value].location.line, costs };
            let rows = riffle_text::instruction_lines(func, &module.cx).into_iter().zip(costs).map(row);
            table.push((module.cx[func.symbol].name.to_string(), rows.collect()));
        }
        Ok(Table(table))
    }

    /// Four kinds on each line, and the set-up of constants after the instruction.
    pub fn text(&self) -> String {
        let mut out = String::new();
        for (name, rows) in &self.0 {
            out += &heading(name);
            for Row { text, costs, .. } in rows {
                out += &line(four_kinds(costs), Kind(None), text);
                _ = if costs.setup > 0 {
                    writeln!(out, " ; and {} to set up constants", costs.setup)
                } else {
                    writeln!(out)
                };
            }
        }
        out
    }

    /// The same as a JSON document.
    pub fn json(&self) -> String {
        let row = |Row { text, line, costs }: &Row| {
            json!({
                "instruction": text.trim(), "line": line, "throughput": costs.throughput, "code_size": costs.code_size,
                "latency": costs.latency, "size_latency": costs.size_latency(), "setup": costs.setup,
                "cycles": super::json::rounded(costs.cycles),
            })
        };
        let function = |(name, rows): &(String, Vec<Row>)| json!({ "name": name, "instructions": Vec::from_iter(rows.iter().map(row)) });
        format!("{:#}\n", json!({ "functions": Vec::from_iter(self.0.iter().map(function)) }))
    }
}

/// What `opt -passes='print<cost-model>'` prints. Where there is no formula for LLVM's figure, Riffle's stands in.
pub fn llvm_estimates(pipeline: &Pipeline<'_>, module: &mut Module, kind: Kind) -> Result<String, Error> {
    let (mut out, mut stand_ins) = (String::new(), 0);
    for index in 0..module.functions.len() {
        let func = &module.functions[index];
        let has_formulas = pipeline.architecture() == Architecture::Aarch64;
        let estimates: Vec<_> =
            func.insts().map(|value| if has_formulas { llvm_cost::estimate(func, value) } else { None }).collect();
        let lines = riffle_text::instruction_lines(func, &module.cx);
        out += &heading(&module.cx[func.symbol].name);
        let own = if estimates.contains(&None) { measure(pipeline, module, index)? } else { Vec::new() };
        for (position, (estimate, (_, text))) in estimates.into_iter().zip(lines).enumerate() {
            stand_ins += usize::from(estimate.is_none());
            _ = writeln!(out, "{}", line(estimate.unwrap_or_else(|| four_kinds(&own[position])), kind, &text));
        }
    }
    if stand_ins > 0 {
        _ = writeln!(
            out,
            "note: Riffle has no formula for LLVM's cost of {stand_ins} of these instructions, and gave its own"
        );
    }
    Ok(out)
}

fn heading(function: &str) -> String {
    format!("Printing analysis 'Cost Model Analysis' for function '{function}':\n")
}

fn line(figures: Estimate, kind: Kind, instruction: &str) -> String {
    let ([throughput, size, latency, both], instruction) = (figures, instruction.trim());
    match kind.0 {
        Some(index) => {
            format!("Cost Model: Found an estimated cost of {} for instruction:   {instruction}", figures[index])
        }
        None if figures == [throughput; 4] => format!("Cost Model: Found costs of {throughput} for:   {instruction}"),
        None => format!(
            "Cost Model: Found costs of RThru:{throughput} CodeSize:{size} Lat:{latency} SizeLat:{both} for:   {instruction}"
        ),
    }
}

/// The costs of one function's instructions, in order. A copy is compiled, in which each has a line of its own.
fn measure(pipeline: &Pipeline<'_>, module: &mut Module, index: usize) -> Result<Vec<Costs>, Error> {
    let mut copy = module.functions[index].clone();
    let values: Vec<Value> = copy.insts().collect();
    let lines: Vec<u32> =
        (1..).zip(&values).map(|(line, &value)| std::mem::replace(&mut copy[value].location.line, line)).collect();
    keep_unused(&mut copy, &values);
    let functions = std::mem::replace(&mut module.functions, vec![copy]);
    let target = pipeline.target(&functions[index]);
    let traced = pipeline.run_named("vector-combine", module).and_then(|_| {
        target
            .trace(&mut module.functions[0], &module.cx)
            .map_err(|failure| explain(failure, &module.cx[functions[index].symbol]))
    });
    module.functions = functions;
    let line_of = |error: &Error| lines.get((error.line as usize).wrapping_sub(1)).copied().unwrap_or(0);
    let (_, costs) = traced.map_err(|error| error.clone().at(line_of(&error)))?;
    Ok((1..=values.len() as u32).map(|line| costs.get(&line).copied().unwrap_or_default()).collect())
}

/// Someone who asks for the cost of an instruction wants it even if nothing uses the result.
fn keep_unused(func: &mut Function, values: &[Value]) {
    let uses = Uses::new(func);
    for &value in values {
        let inst = &func[value];
        let is_unused = inst.ty != Type::VOID && !inst.op.is_terminator() && uses.of(value).is_empty();
        if is_unused && let Some(block) = func.block_of(value) {
            Builder::new(func, block).push(Op::Keep, Type::VOID, &[value]);
        }
    }
}
