//! Shows what the compiler did and why: `riffle explain`, `riffle cost` and `riffle shuffle`.
//!
//! A [`Report`] is made by watching the real pipeline. Every line of IR and of assembly in it knows
//! the source line that it came from, which is what links them. The terminal, JSON and HTML forms
//! only present a report.

pub mod costs;
mod html;
mod json;
mod llvm_cost;
pub mod shuffle;
mod terminal;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, PoisonError};

use riffle_codegen::emit::{Code, RelocationKind, SYMBOL_PLACEHOLDER};
use riffle_codegen::mir;
use riffle_ir::{Context, Function, Linkage, Module, Symbol, Type};
use rustc_hash::FxHashMap;

use riffle_pipeline::{Error, Remark, SourceLine};
use riffle_pipeline::{Event, Pipeline, Settings, Subject, explain};

/// The lines shown before and after those that a function's code came from.
const CONTEXT_LINES: u32 = 3;

/// Lines further apart than this are taken to be of different functions, one inlined in the other.
const LONGEST_GAP: u32 = 20;

/// The compilation of one module.
pub struct Report {
    name: String,
    functions: Vec<Explained>,
}

struct Explained {
    name: String,
    cpu: &'static str,
    source: Excerpt,
    /// Each with its line in `source`, or 0.
    remarks: Vec<(u32, Remark)>,
    /// The IR as read, and after each pass that changed it.
    stages: Vec<Stage>,
    assembly: Vec<Line>,
    shuffles: Vec<Shuffle>,
}

/// Some lines of a file, by their numbers.
#[derive(Default)]
struct Excerpt {
    file: String,
    lines: BTreeMap<u32, String>,
}

struct Stage {
    pass: &'static str,
    lines: Vec<Line>,
}

/// A line of IR or assembly, and the line that it came from, or 0.
#[derive(PartialEq, Eq, Hash)]
struct Line {
    text: String,
    origin: u32,
}

struct Shuffle {
    source: Type,
    mask: Arc<[i32]>,
    origin: u32,
}

impl Report {
    /// Compiles the IR `text`, which is called `name`. Where debug information names the program's
    /// own source, `read` is asked for that file; if it has none, the IR stands in.
    pub fn new(
        settings: &Settings,
        name: &str,
        text: &str,
        read: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Report, Error> {
        let settings = Settings { remarks: true, ..settings.clone() };
        let stages = Mutex::new(FxHashMap::<Symbol, Vec<Stage>>::default());
        let record = |pass, func: &Function, cx: &Context| {
            let mut stages = stages.lock().unwrap_or_else(PoisonError::into_inner);
            let (stages, lines) = (stages.entry(func.symbol).or_default(), ir_lines(func, cx));
            if stages.last().is_none_or(|last| last.lines != lines) {
                stages.push(Stage { pass: if stages.is_empty() { "input" } else { pass }, lines });
            }
        };
        let observe = |event: Event<'_>| {
            if let Subject::Ir(func, cx) = event.subject {
                record(event.pass, func, cx);
            }
        };
        let (pipeline, mut module) = Pipeline::read(&settings, text, Some(&observe))?;
        let mut sources = Sources::new(&module, name, text, read);
        let mut remarks = FxHashMap::<Symbol, Vec<_>>::default();
        for remark in pipeline.optimise(&mut module)? {
            remarks
                .entry(remark.function)
                .or_default()
                .push((remark.location.line, Remark::resolve(remark, &module.cx)));
        }
        let (Module { cx, functions: bodies }, mut functions) = (&mut module, Vec::new());
        for func in bodies.iter_mut().filter(|func| cx[func.symbol].linkage != Linkage::AvailableExternally) {
            let (target, shuffles) = (pipeline.target(func), shuffles(func));
            let (code, _) = target.trace(func, cx).map_err(|failure| explain(failure, &cx[func.symbol]))?;
            record("prepare", func, cx);
            let stages = stages.lock().unwrap_or_else(PoisonError::into_inner).remove(&func.symbol);
            let mut function = Explained {
                name: cx[func.symbol].name.to_string(),
                cpu: target.core(),
                source: Excerpt::default(),
                remarks: remarks.remove(&func.symbol).unwrap_or_default(),
                stages: stages.unwrap_or_default(),
                assembly: assembly_lines(&code, cx),
                shuffles,
            };
            sources.link(&mut function);
            functions.push(function);
        }
        Ok(Report { name: name.into(), functions })
    }
}

/// The files that lines may be traced to.
struct Sources<'a> {
    /// The IR's own name and lines.
    ir: (&'a str, Vec<String>),
    /// By line of the IR text.
    places: FxHashMap<u32, SourceLine>,
    files: FxHashMap<String, Option<Vec<String>>>,
    read: &'a dyn Fn(&str) -> Option<String>,
}

fn split_lines(text: &str) -> Vec<String> {
    text.trim_start_matches('\u{feff}').lines().map(String::from).collect()
}

impl<'a> Sources<'a> {
    fn new(module: &Module, name: &'a str, text: &str, read: &'a dyn Fn(&str) -> Option<String>) -> Self {
        let locations = module.functions.iter().flat_map(|func| func.insts().map(|value| func[value].location));
        let places = locations.filter_map(|at| Some((at.line, SourceLine::of(at, &module.cx)?))).collect();
        Sources { ir: (name, split_lines(text)), places, files: FxHashMap::default(), read }
    }

    /// Gives a function its source, and turns its lines of the IR text into lines of that.
    fn link(&mut self, function: &mut Explained) {
        let mut input = function.stages.iter().take(1).flat_map(|stage| &stage.lines);
        let file = input.find_map(|line| self.places.get(&line.origin)).map(|place| place.file.as_str());
        let own = file.and_then(|file| {
            let lines = self.files.entry(file.into()).or_insert_with(|| (self.read)(file).as_deref().map(split_lines));
            Some((file, lines.as_ref()?))
        });
        let code = function.stages.iter_mut().flat_map(|stage| &mut stage.lines).chain(&mut function.assembly);
        let origins = code.map(|line| &mut line.origin).chain(function.remarks.iter_mut().map(|(line, _)| line));
        let mut used = BTreeSet::new();
        for origin in origins.chain(function.shuffles.iter_mut().map(|shuffle| &mut shuffle.origin)) {
            if let Some((file, _)) = own {
                *origin = self.places.get(origin).filter(|place| place.file == file).map_or(0, |place| place.line);
            }
            if *origin > 0 {
                used.insert(*origin);
            }
        }
        let (file, lines) = own.unwrap_or((self.ir.0, &self.ir.1));
        let used = Vec::from_iter(used);
        let passages = used.chunk_by(|before, after| after - before <= LONGEST_GAP);
        let numbers = passages
            .flat_map(|own| own[0].saturating_sub(CONTEXT_LINES)..=own[own.len() - 1].saturating_add(CONTEXT_LINES));
        let shown = numbers.filter_map(|number| Some((number, lines.get(number.checked_sub(1)? as usize)?.clone())));
        function.source = Excerpt { file: file.into(), lines: shown.collect() };
    }
}

/// A function's text. Its instructions are the lines that are indented, in order.
fn ir_lines(func: &Function, cx: &Context) -> Vec<Line> {
    let mut instructions = riffle_text::instruction_lines(func, cx).into_iter().peekable();
    let mut line = |text: &str| {
        let starts = |(_, instruction): &(_, String)| instruction.trim().lines().next() == Some(text.trim());
        Line {
            text: text.into(),
            origin: instructions.next_if(starts).map_or(0, |(value, _)| func[value].location.line),
        }
    };
    let mut lines: Vec<Line> = riffle_text::print_function(func, cx).trim().lines().map(&mut line).collect();
    for line in &mut lines {
        line.text.truncate(line.text.rfind(", !dbg !").unwrap_or(line.text.len()));
    }
    lines
}

/// Each different shuffle once, the narrowest first.
fn shuffles(func: &Function) -> Vec<Shuffle> {
    let mut seen = rustc_hash::FxHashSet::default();
    let shuffle = |value| {
        let (source, _, mask) = func.shuffle(value)?;
        let shuffle = Shuffle { source: func.ty(source), mask: mask.clone(), origin: func[value].location.line };
        seen.insert((shuffle.source, mask.clone())).then_some(shuffle)
    };
    let mut shuffles: Vec<_> = func.insts().filter_map(shuffle).collect();
    shuffles.sort_by_key(|shuffle| shuffle.source.lanes());
    shuffles
}

/// The listing of traced code, with each symbol named and the bytes of each constant beside its load.
fn assembly_lines(code: &Code, cx: &Context) -> Vec<Line> {
    let mut listing = code.listing(".L");
    for fixup in &code.fixups {
        let mut comment = String::new();
        let name = match fixup.symbol {
            mir::Symbol::Global(index) => cx[Symbol::from_u32(index)].name.to_string(),
            mir::Symbol::Runtime(index) => code.runtime_names[index as usize].into(),
            mir::Symbol::Constant(id) => {
                let bytes = code.constants[id.as_u32() as usize].iter().map(u8::to_string);
                comment = format!("bytes {}", Vec::from_iter(bytes).join(" "));
                id.to_string()
            }
            mir::Symbol::Table(id) => id.to_string(),
            mir::Symbol::Block(id) => id.to_string(),
        };
        let after = |mark| if comment.is_empty() { String::new() } else { format!("  {mark} {comment}") };
        let line = &mut listing[code.inst_at(fixup.offset)];
        *line = match fixup.kind {
            RelocationKind::Low12(_) | RelocationKind::Access(..) => {
                line.replace(SYMBOL_PLACEHOLDER, &format!(":lo12:{name}")) + &after("//")
            }
            RelocationKind::Rip(..) => line.replace(SYMBOL_PLACEHOLDER, &name) + &after("#"),
            _ => line.replace(SYMBOL_PLACEHOLDER, &name),
        };
    }
    let lines = listing.iter().zip(&code.insts).flat_map(|(text, &(_, origin))| {
        text.split('\n').map(move |text| match text.strip_prefix('\t') {
            Some(text) => Line { text: format!("  {}", text.replacen('\t', " ", 1)), origin },
            None => Line { text: text.into(), origin: 0 },
        })
    });
    lines.collect()
}
