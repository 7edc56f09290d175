//! Loops with recurrences: dependences through memory, delays, scans, filters, extremes, histograms and counters that meet.

use fastrand::Rng;

use super::frame::Frame;
use super::straight::OUTPUT;
use super::{Arrays, any_reduction, combine};
use crate::fuzz::case::Case;
use crate::fuzz::types::{Ty, one_in, pick};

pub fn generate(rng: &mut Rng) -> Case {
    if one_in(rng, 6) {
        return pick(rng, &[iterator, meeting])(rng);
    }
    let mut frame = Frame::open(rng);
    for _ in 0..pick(rng, &[1, 1, 1, 2]) {
        pick(rng, &STATEMENTS)(&mut frame);
    }
    frame.close()
}

pub const STATEMENTS: [fn(&mut Frame); 8] =
    [through_memory, delay, scan, filter, extreme, bracket, extreme_by_place, histogram];

/// A loop whose counter hides in the state of one of Rust's iterators: `l..=h`, or `step_by` over a slice.
fn iterator(rng: &mut Rng) -> Case {
    let (mut case, mut arrays, ty) = (Case::default(), Arrays::new(rng), Ty::int(pick(rng, &[16, 32, 64])));
    let [low, high] = [pick(rng, &[0, 1, 3]), 63].map(|most| {
        let any = case.param("i64");
        case.fixed(format!("and i64 {any}, {most}"))
    });
    let (start, end) = (arrays.pointer(&mut case, ty, 0), arrays.address(&mut case, ty, 0, &high));
    let (is_range, enters) = (rng.bool(), case.fixed(format!("icmp ult i64 {low}, {high}")));
    case.line(format!("br i1 {enters}, label %loop, label %done"));
    case.line("loop:".into());
    let at = if is_range {
        case.named("%i", format!("phi i64 [ {low}, %entry ], [ %next, %loop ]"));
        arrays.address(&mut case, ty, 0, "%i")
    } else {
        case.named("%at", format!("phi ptr [ {start}, %entry ], [ %next, %loop ]"));
        "%at".into()
    };
    let old = case.fixed(format!("load {ty}, ptr {at}, align {}", ty.bits / 8));
    let new = case.value(ty, format!("add {ty} {old}, 7"));
    case.line(format!("store {ty} {new}, ptr {at}, align {}", ty.bits / 8));
    let ends = if is_range {
        let is_last = case.fixed(format!("icmp {} i64 %i, {high}", pick(rng, &["uge", "uge", "sge", "ugt"])));
        let steps = case.fixed(format!("xor i1 {is_last}, true"));
        let step = case.fixed(format!("zext i1 {steps} to i64"));
        case.named("%next", format!("add nuw i64 %i, {step}"));
        let is_past = case.fixed(format!("icmp {} i64 %next, {high}", pick(rng, &["ugt", "ugt", "sgt", "uge"])));
        case.fixed(format!("select i1 {is_last}, i1 true, i1 {is_past}"))
    } else {
        let rest = case.fixed(format!("getelementptr {ty}, ptr %at, i64 1"));
        let stride = case.fixed(format!("add i64 {low}, 1"));
        case.named("%next", format!("getelementptr {ty}, ptr %at, i64 {stride}"));
        let [end, rest] = [end, rest].map(|pointer| case.fixed(format!("ptrtoint ptr {pointer} to i64")));
        let bytes = case.fixed(format!("sub nuw i64 {end}, {rest}"));
        let left = case.fixed(format!("lshr exact i64 {bytes}, {}", (ty.bits / 8).ilog2()));
        case.fixed(format!("icmp uge i64 {low}, {left}"))
    };
    case.line(format!("br i1 {ends}, label %done, label %loop"));
    case.line("done:".into());
    case.finish(None)
}

/// Two counters or pointers that move towards each other and swap what they pass. Narrow ones may wrap.
fn meeting(rng: &mut Rng) -> Case {
    let (mut case, mut arrays, ty) = (Case::default(), Arrays::new(rng), Ty::plain(rng));
    let counter = pick(rng, &["ptr", "ptr", "i64", "i32", "i8"]);
    let (step, bias) = (pick(rng, &[1, 1, 1, 2, 3]), pick(rng, &[0, 0, -40, 100]));
    let starts = [7, 63].map(|most| {
        let any = case.param("i64");
        let index = case.fixed(format!("and i64 {any}, {most}"));
        if counter == "ptr" {
            let index = case.fixed(format!("add i64 {index}, 4"));
            return arrays.address(&mut case, ty, 0, &index);
        }
        let index = case.fixed(format!("add i64 {index}, {bias}"));
        case.fixed(format!("{} i64 {index} to {counter}", if counter == "i64" { "bitcast" } else { "trunc" }))
    });
    case.line("br label %loop".into());
    case.line("loop:".into());
    for (name, start) in ["%up", "%down"].iter().zip(&starts) {
        case.named(name, format!("phi {counter} [ {start}, %entry ], [ {name}.next, %loop ]"));
    }
    let (flag, inbounds) = pick(rng, &[("nsw", "inbounds"), ("nsw", "inbounds"), ("", "")]);
    let places = [("%up", step), ("%down", -step - i32::from(one_in(rng, 10)))].map(|(name, step)| {
        if counter == "ptr" {
            case.named(&format!("{name}.next"), format!("getelementptr {inbounds} {ty}, ptr {name}, i64 {step}"));
            return name.to_owned();
        }
        case.named(&format!("{name}.next"), format!("add {flag} {counter} {name}, {step}"));
        let index = case.fixed(format!("sub {flag} {counter} {name}, {bias}"));
        let index =
            case.fixed(format!("{} {counter} {index} to i64", if counter == "i64" { "bitcast" } else { "sext" }));
        arrays.address(&mut case, ty, 0, &index)
    });
    let values = places.each_ref().map(|place| case.fixed(format!("load {ty}, ptr {place}, align {}", ty.bits / 8)));
    for (place, value) in places.iter().zip(values.iter().rev()) {
        case.line(format!("store {ty} {value}, ptr {place}, align {}", ty.bits / 8));
    }
    let sign = if (counter == "ptr") != one_in(rng, 4) { "u" } else { "s" };
    let (strict, loose) = pick(rng, &[("t", "e"), ("t", "e"), ("e", "t")]);
    let tests = [
        (format!("l{strict} {counter} %up.next, %down.next"), "%loop, label %done"),
        (format!("g{strict} {counter} %down.next, %up.next"), "%loop, label %done"),
        (format!("g{loose} {counter} %up.next, %down.next"), "%done, label %loop"),
    ];
    let (test, targets) = &tests[rng.usize(..tests.len())];
    let test = case.fixed(format!("icmp {sign}{test}"));
    case.line(format!("br i1 {test}, label {targets}"));
    case.line("done:".into());
    case.finish(Some((counter.into(), "%up.next".into())))
}

/// Widened elements of the last few iterations, from starts that may need more bits than the elements.
fn delay(frame: &mut Frame) {
    let (narrow, ty) = (Ty::int(pick(&mut frame.rng, &[8, 16])), Ty::int(32));
    let widen = |frame: &mut Frame, value: &str| {
        let extension = pick(&mut frame.rng, &["zext", "zext", "sext"]);
        frame.case.fixed(format!("{extension} {narrow} {value} to {ty}"))
    };
    let loaded = frame.input(narrow);
    let mut newer = widen(frame, &loaded);
    let mut sum = newer.clone();
    for _ in 0..frame.rng.u32(1..=4) {
        let start = match frame.rng.u8(..4) {
            0 => frame.case.param(ty),
            _ => pick(&mut frame.rng, &[0, 127, 128, 255, 256, -1, -129, 32768, 65535]).to_string(),
        };
        let older = frame.carry(ty, &start);
        frame.case.named(&format!("{older}.next"), format!("bitcast {ty} {newer} to {ty}"));
        (sum, newer) = (frame.case.value(ty, format!("add {ty} {sum}, {older}")), older);
    }
    frame.store(ty, OUTPUT, "%i", &sum);
}

/// Stores and loads of one array at short distances, in any order, which close a cycle or do not.
fn through_memory(frame: &mut Frame) {
    let (ty, stride) = (frame.ty, pick(&mut frame.rng, &[1, 1, 1, -1, 2]));
    let mut loaded = frame.input(ty);
    for _ in 0..frame.rng.u32(2..=4) {
        let offset = pick(&mut frame.rng, &[0, 0, 1, 1, 2, 3, 5, 8]);
        let index = frame.index(stride, offset);
        if frame.rng.bool() {
            let value = if one_in(&mut frame.rng, 3) { frame.varied(ty, &loaded) } else { frame.input(ty) };
            frame.store(ty, OUTPUT, &index, &value);
        } else {
            loaded = frame.load(ty, OUTPUT, &index);
        }
    }
    frame.store(ty, OUTPUT + 1, "%i", &loaded);
}

fn scan(frame: &mut Frame) {
    let ty = frame.some_type();
    let (start, reduction) = (frame.case.param(ty), any_reduction(&mut frame.rng, ty));
    let (total, term) = (frame.carry(ty, &start), frame.input(ty));
    let joined = frame.case.fixed(combine(&reduction, &total, &term));
    let test = if one_in(&mut frame.rng, 4) { frame.test_of_input(2) } else { "true".into() };
    let next = format!("{total}.next");
    frame.case.named(&next, format!("select i1 {test}, {ty} {joined}, {ty} {total}"));
    let read = pick(&mut frame.rng, &[&total, &joined, &next, &next]);
    if one_in(&mut frame.rng, 6) {
        let test = frame.test(ty, read, 64);
        return frame.leave_if(&test);
    }
    let (array, index) = (pick(&mut frame.rng, &[OUTPUT, 0]), frame.some_index());
    frame.store(ty, array, &index, read);
}

/// Keeps some elements, with a branch or without, by a counter or a pointer, perhaps in place.
fn filter(frame: &mut Frame) {
    let (ty, array) = (frame.ty, pick(&mut frame.rng, &[OUTPUT, OUTPUT, 0]));
    let (value, rarity) = (frame.load(ty, 0, "%i"), pick(&mut frame.rng, &[2, 2, 16]));
    let test = frame.test(ty, &value, rarity);
    let counter = pick(&mut frame.rng, &["i64", "i64", "i32", "ptr"]);
    let start = if counter == "ptr" { frame.array(ty, array) } else { pick(&mut frame.rng, &["0", "0", "1"]).into() };
    let count = frame.carry(counter, &start);
    let (flag, extend) = pick(&mut frame.rng, &[("nsw", "sext"), ("nuw", "zext"), ("", "zext")]);
    let length = (counter == "i64" && one_in(&mut frame.rng, 3)).then(|| frame.case.param("i64"));
    let write = |frame: &mut Frame| {
        if let Some(length) = &length {
            let is_inside = frame.case.fixed(format!("icmp ult i64 {count}, {length}"));
            frame.check(&is_inside);
        }
        if counter == "ptr" {
            return frame.case.line(format!("store {ty} {value}, ptr {count}, align {}", ty.bits / 8));
        }
        let index =
            if counter == "i64" { count.clone() } else { frame.case.fixed(format!("{extend} i32 {count} to i64")) };
        frame.store(ty, array, &index, &value);
        if one_in(&mut frame.rng, 6) {
            let (next, other) = (frame.case.fixed(format!("add i64 {index}, 1")), frame.varied(ty, &value));
            frame.store(ty, array, &next, &other);
        }
        if one_in(&mut frame.rng, 4) {
            let number = frame.case.fixed("trunc i64 %i to i32".into());
            frame.store(Ty::int(32), OUTPUT + 1, &index, &number);
        }
    };
    let advanced = |by: &str| match counter {
        "ptr" => format!("getelementptr inbounds {ty}, ptr {count}, i64 {by}"),
        _ => format!("add {flag} {counter} {count}, {by}"),
    };
    let next = if frame.rng.bool() {
        write(frame);
        advanced(&frame.case.fixed(format!("zext i1 {test} to {}", if counter == "i32" { "i32" } else { "i64" })))
    } else {
        let (more, blocks) = frame.when(&test, |frame| {
            write(frame);
            frame.case.fixed(advanced("1"))
        });
        format!("bitcast {counter} {} to {counter}", frame.join(counter, [&count, &more], &blocks))
    };
    frame.case.named(&format!("{count}.next"), next);
}

/// A comparison of any kind, as some spelling of a minimum or a maximum has it.
fn comparison(frame: &mut Frame, ty: Ty, a: &str, b: &str) -> String {
    let floats = ["fcmp olt", "fcmp ole", "fcmp ogt", "fcmp oge", "fcmp ult", "fcmp uge"];
    let test = pick(&mut frame.rng, if ty.is_float { &floats[..] } else { &["icmp slt", "icmp uge", "icmp sgt"] });
    let (a, b) = if frame.rng.bool() { (a, b) } else { (b, a) };
    frame.case.fixed(format!("{test} {ty} {a}, {b}"))
}

fn choose(frame: &mut Frame, test: &str, ty: &str, held: &str, candidate: &str) {
    let (then, otherwise) = if frame.rng.bool() { (held, candidate) } else { (candidate, held) };
    frame.case.named(&format!("{held}.next"), format!("select i1 {test}, {ty} {then}, {ty} {otherwise}"));
}

fn extreme(frame: &mut Frame) {
    let ty = Ty { is_float: true, ..Ty::int(pick(&mut frame.rng, &[32, 64])) };
    let start = frame.case.param(ty);
    let (best, mut candidate) = (frame.carry(ty, &start), frame.load(ty, 0, "%i"));
    let call = |name: &str, x: &str| format!("call {ty} @llvm.{name}.{}({ty} {x})", ty.mangled());
    match frame.rng.u8(..4) {
        0 => {}
        1 => {
            let other = frame.load(ty, 1, "%i");
            let factor = pick(&mut frame.rng, &[&other, &other, &other, &candidate]);
            let squares = [[&candidate, &candidate], [&other, factor]];
            let [a, b] = squares.map(|[a, b]| frame.case.fixed(format!("fmul {ty} {a}, {b}")));
            let sum = frame.case.fixed(format!("fadd {ty} {a}, {b}"));
            let root = frame.case.fixed(call("sqrt", &sum));
            candidate = pick(&mut frame.rng, &[&a, &sum, &root]).clone();
        }
        _ => candidate = frame.case.value(ty, call("fabs", &candidate)),
    }
    let test = comparison(frame, ty, &best, &candidate);
    choose(frame, &test, &ty.to_string(), &best, &candidate);
}

/// Two extremes, of which one is tried only if the other stays.
fn bracket(frame: &mut Frame) {
    let (ty, first) = (frame.ty, frame.case.param(frame.ty));
    let second = if frame.rng.bool() { first.clone() } else { frame.case.param(ty) };
    let (low, high, x) = (frame.carry(ty, &first), frame.carry(ty, &second), frame.load(ty, 0, "%i"));
    let [mut below, mut above] = [&low, &high].map(|held| comparison(frame, ty, &x, held));
    if !one_in(&mut frame.rng, 3) {
        let mut tests = if ty.is_float { ["fcmp olt", "fcmp ogt"] } else { ["icmp slt", "icmp sgt"] }.map(String::from);
        tests.iter_mut().filter(|_| one_in(&mut frame.rng, 4)).for_each(|test| *test = test.replace('t', "e"));
        frame.rng.shuffle(&mut tests);
        [below, above] =
            [(0, &low), (1, &high)].map(|(at, held)| frame.case.fixed(format!("{} {ty} {x}, {held}", tests[at])));
    }
    let raised = frame.case.fixed(format!("select i1 {above}, {ty} {x}, {ty} {high}"));
    frame.case.named(&format!("{low}.next"), format!("select i1 {below}, {ty} {x}, {ty} {low}"));
    frame.case.named(&format!("{high}.next"), format!("select i1 {below}, {ty} {high}, {ty} {raised}"));
}

/// An extreme that is read again, through its pointer or its index.
fn extreme_by_place(frame: &mut Frame) {
    let (ty, by_pointer) = (frame.ty, frame.rng.bool());
    let (own, first) = (frame.address(ty, 0, "%i"), frame.array(ty, 0));
    let best = if by_pointer { frame.carry("ptr", &first) } else { frame.carry("i64", "0") };
    let place = if by_pointer { best.clone() } else { frame.address(ty, 0, &best) };
    let [held, candidate] =
        [&place, &own].map(|at| frame.case.fixed(format!("load {ty}, ptr {at}, align {}", ty.bits / 8)));
    let test = comparison(frame, ty, &held, &candidate);
    choose(frame, &test, if by_pointer { "ptr" } else { "i64" }, &best, if by_pointer { &own } else { "%i" });
}

fn histogram(frame: &mut Frame) {
    let (key, ty, array) =
        (Ty::int(pick(&mut frame.rng, &[8, 16, 32])), frame.ty, pick(&mut frame.rng, &[OUTPUT, OUTPUT, 0]));
    for _ in 0..pick(&mut frame.rng, &[1, 1, 2]) {
        let mut bin = frame.input(key);
        for _ in 0..frame.rng.u32(1..6) {
            bin = frame.varied(key, &bin);
        }
        let bin = frame.case.fixed(format!("and {key} {bin}, 7"));
        let bin = frame.case.fixed(format!("zext {key} {bin} to i64"));
        let update = |frame: &mut Frame| {
            let old = frame.load(ty, array, &bin);
            let new = frame.varied(ty, &old);
            frame.store(ty, array, &bin, &new);
            old
        };
        if one_in(&mut frame.rng, 4) {
            let test = frame.test_of_input(2);
            frame.when(&test, update);
        } else if let (old, true) = (update(frame), one_in(&mut frame.rng, 3)) {
            frame.store(ty, OUTPUT + 1, "%i", &old);
        }
    }
}
