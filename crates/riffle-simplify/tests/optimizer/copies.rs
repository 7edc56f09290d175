//! Random copies between stack objects and buffers that are partly poison. No byte may become poison that was not.

use std::fmt::Write;

use fastrand::Rng;

const OBJECTS: [&str; 5] = ["%u", "%v", "%w", "%p", "%q"];
const SIZE: u32 = 16;
const LANES: [(&str, u32); 4] = [("i8", 1), ("i16", 2), ("i32", 4), ("i64", 8)];

fn address(rng: &mut Rng, body: &mut String, size: u32) -> String {
    let step = 1 << rng.u32(..=size.ilog2()).max(rng.u32(..=size.ilog2()));
    let (name, offset) = (format!("%at{}", body.len()), rng.u32(..=(SIZE - size) / step) * step);
    writeln!(body, "{name} = getelementptr i8, ptr {}, i64 {offset}", rng.choice(OBJECTS).unwrap()).unwrap();
    name
}

fn function(seed: u64) -> String {
    let (rng, mut body) = (&mut Rng::with_seed(seed), String::new());
    for object in &OBJECTS[..3] {
        writeln!(body, "{object} = alloca [{SIZE} x i8]").unwrap();
        writeln!(body, "call void @llvm.memset.p0.i64(ptr {object}, i8 0, i64 {SIZE}, i1 false)").unwrap();
    }
    for step in 0..rng.u32(3..10) {
        let (lane, size) = rng.choice(LANES).unwrap();
        let line = match rng.u32(..8) {
            // Poison for an odd argument, which no pass can see.
            0 | 1 => {
                let to = address(rng, &mut body, size);
                format!(
                    "%x{step} = bitcast i64 %a to <{0} x {lane}>\n%y{step} = extractelement <{0} x {lane}> %x{step}, i64 0\n\
                     %z{step} = lshr exact {lane} %y{step}, 1\nstore {lane} %z{step}, ptr {to}, align 1",
                    8 / size
                )
            }
            2 => {
                let (to, kept) = (address(rng, &mut body, 2 * size), rng.u32(..2));
                format!(
                    "%x{step} = insertelement <2 x {lane}> poison, {lane} 7, i64 {kept}\n\
                     store <2 x {lane}> %x{step}, ptr {to}, align 1"
                )
            }
            3 => {
                let from = address(rng, &mut body, size);
                format!(
                    "%x{step} = load {lane}, ptr {from}, align 1\n%y{step} = getelementptr i64, ptr %p, i64 {}\n\
                     store {lane} %x{step}, ptr %y{step}",
                    4 + step
                )
            }
            _ => {
                let length = rng.choice([2, 3, 4, 4, 8, 8, 12, 16]).unwrap();
                let [to, from] = [(); 2].map(|()| address(rng, &mut body, length));
                format!("call void @llvm.memmove.p0.p0.i64(ptr {to}, ptr {from}, i64 {length}, i1 false)")
            }
        };
        writeln!(body, "{line}").unwrap();
    }
    format!("define i8 @f(ptr noalias %p, ptr noalias %q, i64 %a) {{\n{body}ret i8 0\n}}")
}

#[test]
fn copies_spread_no_poison() {
    for seed in super::seeds(2000) {
        assert_eq!(super::check(&function(seed), [[1, 0], [6, 0]]).1, 2, "seed {seed} has undefined behaviour");
    }
}
