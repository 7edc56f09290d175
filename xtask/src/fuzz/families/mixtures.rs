//! Loops that need several mechanisms at once, where each must keep what the others rely on.

use fastrand::Rng;

use super::frame::Frame;
use super::straight::OUTPUT;
use super::{masks, recurrences};
use crate::fuzz::case::Case;
use crate::fuzz::types::{Ty, pick};

pub fn generate(rng: &mut Rng) -> Case {
    let mut frame = Frame::open(rng);
    let own: [fn(&mut Frame); 4] = [scattered_copy, edge, shared_element, total_in_memory];
    for _ in 0..rng.u32(2..=3) {
        let statements = pick(rng, &[&masks::STATEMENTS[..], &recurrences::STATEMENTS, &own]);
        pick(rng, statements)(&mut frame);
    }
    frame.close()
}

/// Its lanes are stored one by one, from an array that another statement may write.
fn scattered_copy(frame: &mut Frame) {
    let (ty, stride) = (frame.ty, pick(&mut frame.rng, &[2, 3, 5]));
    let (value, index) = (frame.load(ty, 0, "%i"), frame.index(stride, 0));
    frame.store(ty, OUTPUT + 3, &index, &value);
}

/// A test of the counter.
fn edge(frame: &mut Frame) {
    let (ty, relation) = (frame.ty, pick(&mut frame.rng, &["slt", "sgt", "ne", "eq"]));
    let bound = if frame.rng.bool() { frame.case.param("i64") } else { frame.rng.u32(..4).to_string() };
    let test = frame.case.fixed(format!("icmp {relation} i64 %i, {bound}"));
    let statement = if frame.rng.bool() { shared_element } else { scattered_copy };
    frame.when(&test, statement);
    let flag = frame.case.fixed(format!("zext i1 {test} to i{}", ty.bits));
    frame.store(Ty::int(ty.bits), OUTPUT + 4, "%i", &flag);
}

/// Several iterations read one element.
fn shared_element(frame: &mut Frame) {
    let (ty, offset) = (frame.ty, pick(&mut frame.rng, &[0, 1, 3]));
    let (counter, shift) = (frame.index(1, offset), frame.rng.u32(1..=3));
    let index = frame.case.fixed(format!("lshr i64 {counter}, {shift}"));
    let value = frame.load(ty, 1, &index);
    frame.store(ty, OUTPUT + 5, "%i", &value);
}

fn total_in_memory(frame: &mut Frame) {
    let (ty, array) = (frame.ty, pick(&mut frame.rng, &[OUTPUT, 1]));
    let (old, term) = (frame.load(ty, array, "2"), frame.input(ty));
    let new = frame.case.value(ty, format!("{} {ty} {old}, {term}", if ty.is_float { "fadd" } else { "add" }));
    frame.store(ty, array, "2", &new);
}
