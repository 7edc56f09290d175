//! Arrays on the stack whose lifetimes begin and end anywhere among branches and loops, so that some may share a slot.
//! Each starts as a fill, or as a copy of a constant.

use fastrand::Rng;

use super::Arrays;
use super::straight::OUTPUT;
use crate::fuzz::case::{Case, NAME};
use crate::fuzz::types::{Ty, one_in, pick};

const BYTE: Ty = Ty::int(8);

#[derive(Clone)]
struct Object {
    name: String,
    bytes: u32,
}

struct Program {
    rng: Rng,
    case: Case,
    arrays: Arrays,
    outputs: u32,
}

pub fn generate(rng: &mut Rng) -> Case {
    let mut program = Program { rng: rng.fork(), case: Case::default(), arrays: Arrays::new(rng), outputs: 0 };
    let mut object = |_| {
        let bytes = pick(rng, &[4, 8, 24, 64, 200]);
        Object {
            name: program.case.fixed(format!("alloca [{bytes} x i8], align {}", pick(rng, &[1, 8, 16, 64]))),
            bytes,
        }
    };
    let objects = Vec::from_iter((0..7).map(&mut object));
    program.scope(2, &[], objects);
    program.case.callee = Some(Box::new(callee(rng)));
    program.case.finish(None)
}

/// Swaps two pairs of bytes through an array of its own, which has no markers.
fn callee(rng: &mut Rng) -> Case {
    let mut case = Case::default();
    case.attributes = pick(rng, &["noinline", "alwaysinline"]);
    let (address, own) = (case.param("ptr"), case.fixed("alloca [96 x i8]".into()));
    let byte = case.fixed(format!("load i8, ptr {address}"));
    let place = case.fixed(format!("and i8 {byte}, 63"));
    let (inside, upper) = (
        case.fixed(format!("getelementptr i8, ptr {own}, i8 {place}")),
        case.fixed(format!("getelementptr i8, ptr {address}, i8 2")),
    );
    for (to, from) in [(&inside, &address), (&address, &upper), (&upper, &inside)] {
        let pair = case.fixed(format!("load i16, ptr {from}, align 1"));
        case.essential(format!("store i16 {pair}, ptr {to}, align 1"));
    }
    case.finish(None)
}

impl Program {
    /// It may use the `outer` objects, and start and end the `dead` ones.
    fn scope(&mut self, depth: u32, outer: &[Object], mut dead: Vec<Object>) {
        let mut own: Vec<Object> = Vec::new();
        for _ in 0..self.rng.u32(3..12) {
            let alive = [outer, &own].concat();
            match self.rng.u8(..8) {
                0 | 1 if !dead.is_empty() => {
                    let (object, fill) = (dead.swap_remove(self.rng.usize(..dead.len())), self.input());
                    self.mark("start", &object);
                    let Object { name, bytes } = &object;
                    let skipped = pick(&mut self.rng, &[0, 1, 8]);
                    let source = format!("getelementptr (i8, ptr @long.table, i64 {skipped})");
                    let (verb, from) = match self.rng.bool() {
                        true => ("memset.p0", format!("i8 {fill}")),
                        false => ("memcpy.p0.p0", format!("ptr {source}")),
                    };
                    self.case
                        .essential(format!("call void @llvm.{verb}.i64(ptr {name}, {from}, i64 {bytes}, i1 false)"));
                    own.push(object);
                }
                2 | 3 if !own.is_empty() => {
                    dead.push(own.swap_remove(self.rng.usize(..own.len())));
                    self.end(&dead[dead.len() - 1]);
                }
                4 if depth > 0 => self.nested(depth - 1, &alive, dead.clone()),
                _ if alive.is_empty() => {}
                5 => {
                    let address = self.element(&alive);
                    self.case.line(format!("call void {NAME}.callee(ptr {address})"));
                }
                _ => {
                    let (from, to) = (self.element(&alive), self.element(&alive));
                    let byte = self.case.value(BYTE, format!("load i8, ptr {from}"));
                    self.case.line(format!("store i8 {byte}, ptr {to}"));
                }
            }
        }
        own.iter().for_each(|object| self.end(object));
    }

    /// A scope that runs from none to three times, or at most once.
    fn nested(&mut self, depth: u32, alive: &[Object], dead: Vec<Object>) {
        let (label, byte) = (self.case.fresh("scope"), self.input());
        let count = self.case.fixed(format!("and i8 {byte}, {}", if one_in(&mut self.rng, 2) { 1 } else { 3 }));
        let lines =
            |case: &mut Case, lines: &[&str]| lines.iter().for_each(|line| case.line(line.replace('L', &label)));
        lines(&mut self.case, &["br label %L.before", "L.before:", "br label %L", "L:"]);
        let left = self.case.fixed(format!("phi i8 [ {count}, %{label}.before ], [ %{label}.next, %{label}.latch ]"));
        let is_done = self.case.fixed(format!("icmp eq i8 {left}, 0"));
        lines(&mut self.case, &[&format!("br i1 {is_done}, label %L.after, label %L.body"), "L.body:"]);
        self.scope(depth, alive, dead);
        lines(&mut self.case, &["br label %L.latch", "L.latch:"]);
        self.case.named(&format!("%{label}.next"), format!("sub i8 {left}, 1"));
        lines(&mut self.case, &["br label %L", "L.after:"]);
    }

    fn input(&mut self) -> String {
        self.arrays.load(&mut self.case, BYTE, 0, &self.rng.u32(..16).to_string())
    }

    /// An address with four bytes of its object from it on. A variable one keeps the object in memory.
    fn element(&mut self, objects: &[Object]) -> String {
        let (Object { name, bytes }, byte) = (&objects[self.rng.usize(..objects.len())], self.input());
        let index = self.case.fixed(format!("urem i8 {byte}, {}", (bytes - 3).min(5)));
        self.case.fixed(format!(
            "getelementptr inbounds i8, ptr {name}, i8 {}",
            if one_in(&mut self.rng, 3) { "0" } else { &index }
        ))
    }

    fn end(&mut self, object: &Object) {
        let word = self.case.fixed(format!("load i32, ptr {}, align 1", object.name));
        self.outputs += 1;
        self.arrays.store(&mut self.case, Ty::int(32), OUTPUT, &self.outputs.to_string(), &word);
        self.mark("end", object);
    }

    fn mark(&mut self, event: &str, object: &Object) {
        self.case.essential(format!("call void @llvm.lifetime.{event}.p0(i64 -1, ptr {})", object.name));
    }
}
