//! Loops whose accesses have masks: conditional loads and stores, choices of two arrays, early exits and slow paths.

use fastrand::Rng;

use super::frame::Frame;
use super::straight::OUTPUT;
use crate::fuzz::case::{Case, NAME};
use crate::fuzz::types::{Ty, one_in, pick};

pub fn generate(rng: &mut Rng) -> Case {
    let mut frame = Frame::open(rng);
    for _ in 0..pick(rng, &[1, 1, 2, 2, 3]) {
        pick(rng, &STATEMENTS)(&mut frame);
    }
    frame.close()
}

pub const STATEMENTS: [fn(&mut Frame); 7] =
    [conditional_load, conditional_stores, chosen_array, exit, exit, slow_path, plain];

/// Stores a value, or adds it to a total.
fn keep(frame: &mut Frame, ty: Ty, value: &str) {
    if ty.is_float || !one_in(&mut frame.rng, 3) {
        let (array, index) = (pick(&mut frame.rng, &[OUTPUT, OUTPUT + 1, 0]), frame.some_index());
        return frame.store(ty, array, &index, value);
    }
    let (total, op) = (frame.carry(ty, "1"), pick(&mut frame.rng, &["add", "or"]));
    frame.case.named(&format!("{total}.next"), format!("{op} {ty} {total}, {value}"));
}

fn plain(frame: &mut Frame) {
    let ty = frame.some_type();
    let value = frame.input(ty);
    keep(frame, ty, &value);
}

fn conditional_load(frame: &mut Frame) {
    let (ty, rarity) = (frame.some_type(), pick(&mut frame.rng, &[2, 2, 16]));
    let test = frame.test_of_input(rarity);
    let (value, blocks) = frame.when(&test, |frame| {
        let (array, stride) = (frame.rng.u32(..3), pick(&mut frame.rng, &[1, 1, 1, -1, 2, 3, 20]));
        let [first, second] = [0, 1].map(|offset| frame.index(stride, offset));
        let value = frame.load(ty, array, &first);
        if frame.rng.bool() {
            return value;
        }
        let other = frame.load(ty, array, &second);
        frame.case.value(ty, format!("{} {ty} {value}, {other}", if ty.is_float { "fsub" } else { "sub" }))
    });
    let value = frame.join(ty, ["zeroinitializer", &value], &blocks);
    keep(frame, ty, &value);
}

fn conditional_stores(frame: &mut Frame) {
    let test = frame.test_of_input(2);
    let store = |frame: &mut Frame| {
        let (ty, array, index) =
            (frame.some_type(), pick(&mut frame.rng, &[OUTPUT, OUTPUT + 1, 0]), frame.some_index());
        let value = if frame.rng.bool() { frame.input(ty) } else { "zeroinitializer".into() };
        frame.store(ty, array, &index, &value);
    };
    frame.when(&test, |frame| {
        store(frame);
        match frame.rng.u8(..3) {
            0 => store(frame),
            1 => conditional_stores(frame),
            _ => {}
        }
    });
    if frame.rng.bool() {
        let opposite = frame.case.fixed(format!("xor i1 {test}, true"));
        frame.when(&opposite, store);
    }
}

fn chosen_array(frame: &mut Frame) {
    let (ty, test) = (frame.some_type(), frame.test_of_input(2));
    let [one, other] = [1, 2].map(|array| {
        let index = frame.some_index();
        frame.address(ty, array, &index)
    });
    let address = frame.case.fixed(format!("select i1 {test}, ptr {one}, ptr {other}"));
    let value = frame.case.value(ty, format!("load {ty}, ptr {address}, align {}", ty.bits / 8));
    keep(frame, ty, &value);
}

fn exit(frame: &mut Frame) {
    let leave = |frame: &mut Frame| {
        let (ty, rarity) = (frame.ty, pick(&mut frame.rng, &[32, 128]));
        let mut value = frame.load(ty, 0, "%i");
        for array in 1..pick(&mut frame.rng, &[1, 1, 1, 2, 2, 3]) {
            let other = frame.input(ty);
            let other = if frame.rng.bool() { other } else { frame.load(ty, array, "%i") };
            value = frame.case.value(ty, format!("{} {ty} {value}, {other}", if ty.is_float { "fadd" } else { "add" }));
        }
        let test = frame.test(ty, &value, rarity);
        frame.leave_if(&test);
    };
    if one_in(&mut frame.rng, 6) {
        let test = frame.test_of_input(2);
        frame.when(&test, leave);
    } else {
        leave(frame);
    }
}

/// A rare call, which may change what later iterations read.
fn slow_path(frame: &mut Frame) {
    if frame.case.callee.is_some() {
        return plain(frame);
    }
    let (ty, mut callee) = (frame.ty, Case::default());
    let pointer = callee.param("ptr");
    let read = callee.fixed(format!("load {ty}, ptr {pointer}, align {}", ty.bits / 8));
    if frame.rng.bool() {
        callee.essential(format!("store {ty} zeroinitializer, ptr {pointer}, align {}", ty.bits / 8));
    }
    callee.attributes = "noinline cold";
    frame.case.callee = Some(Box::new(callee.finish(Some((ty.to_string(), read)))));
    let value = frame.load(ty, 0, "%i");
    let test = frame.test(ty, &value, 16);
    let (mended, blocks) = frame.when(&test, |frame| {
        let index = frame.some_index();
        let address = frame.address(ty, 0, &index);
        frame.case.fixed(format!("call {ty} {NAME}.callee(ptr {address})"))
    });
    let value = frame.join(ty, [&value, &mended], &blocks);
    keep(frame, ty, &value);
}
