//! Questions that the optimizer can often answer by itself: of constant strings, of the low bits of an address, and of
//! a switch inside another on the same value. Now and then an operand is unknown, so that the question must stay.

use fastrand::Rng;

use crate::fuzz::case::{Case, NAME};
use crate::fuzz::types::{Ty, one_in, pick};

/// The bytes of the constant, which holds several strings, and of the variables whose addresses are tested.
const BYTES: u32 = 12;

pub fn generate(rng: &mut Rng) -> Case {
    let mut case = Case::default();
    let answer = pick(rng, &[string, low_bits, nested_switch])(rng, &mut case);
    case.finish(Some(("i64".into(), answer)))
}

/// A number below `end`, which is usually a constant.
fn number(rng: &mut Rng, case: &mut Case, end: u32) -> String {
    if !one_in(rng, 6) {
        return rng.u32(..end).to_string();
    }
    let unknown = case.param("i64");
    case.fixed(format!("urem i64 {unknown}, {end}"))
}

fn place_in(rng: &mut Rng, case: &mut Case, object: &str) -> String {
    let offset = number(rng, case, BYTES);
    case.fixed(format!("getelementptr inbounds i8, ptr {object}, i64 {offset}"))
}

fn string(rng: &mut Rng, case: &mut Case) -> String {
    // Few letters make common prefixes, and one above 127 tells whether bytes are compared with a sign.
    let letters = [b'a', b'a', b'a', b'b', 0xe9, 0];
    let bytes: String = (1..BYTES).map(|_| format!("\\{:02X}", pick(rng, &letters))).collect();
    let text = format!("{NAME}.text");
    case.globals = format!("{text} = internal constant [{BYTES} x i8] c\"{bytes}\\00\"\n");
    let [a, b] = [(); 2].map(|()| place_in(rng, case, &text));
    let order = match pick(rng, &["strlen", "strchr", "strrchr", "strcmp", "strncmp"]) {
        "strlen" => return case.fixed(format!("call i64 @strlen(ptr {a})")),
        "strcmp" => case.fixed(format!("call i32 @strcmp(ptr {a}, ptr {b})")),
        "strncmp" => {
            let limit = number(rng, case, 6);
            case.fixed(format!("call i32 @strncmp(ptr {a}, ptr {b}, i64 {limit})"))
        }
        search => {
            let wanted = i32::from(pick(rng, &letters)) + pick(rng, &[0, 0, 256, -256]);
            let found = case.fixed(format!("call ptr @{search}(ptr {a}, i32 {wanted})"));
            let [end, start] = [&found, &text].map(|pointer| case.fixed(format!("ptrtoint ptr {pointer} to i64")));
            let distance = case.fixed(format!("sub i64 {end}, {start}"));
            let is_absent = case.fixed(format!("icmp eq ptr {found}, null"));
            return case.fixed(format!("select i1 {is_absent}, i64 -1, i64 {distance}"));
        }
    };
    // Only the sign of an order is defined.
    case.fixed(format!("call i64 @llvm.scmp.i64.i32(i32 {order}, i32 0)"))
}

fn low_bits(rng: &mut Rng, case: &mut Case) -> String {
    let align = pick(rng, &[1, 2, 4, 8, 16, 64]);
    let object = if rng.bool() {
        case.fixed(format!("alloca [{BYTES} x i8], align {align}"))
    } else {
        case.globals = format!("{NAME}.bytes = internal global [{BYTES} x i8] zeroinitializer, align {align}\n");
        format!("{NAME}.bytes")
    };
    let pointer = place_in(rng, case, &object);
    let address = case.fixed(format!("ptrtoint ptr {pointer} to i64"));
    // The bits above the alignment differ from run to run.
    case.fixed(format!("and i64 {address}, {}", rng.u32(..align)))
}

fn nested_switch(rng: &mut Rng, case: &mut Case) -> String {
    let unknown = case.param("i64");
    let key = case.fixed(format!("and i64 {unknown}, 7"));
    let inner_key = if one_in(rng, 6) { case.value(Ty::int(64), format!("xor i64 {key}, 1")) } else { key.clone() };
    let mut switch = |case: &mut Case, key: &str, targets: &[&str]| {
        let mut cases = String::new();
        for number in 0..8 {
            if !one_in(rng, 3) {
                cases += &format!(" i64 {number}, label %{}", pick(rng, targets));
            }
        }
        case.line(format!("switch i64 {key}, label %{} [{cases} ]", pick(rng, targets)));
    };
    switch(case, &key, &["inner", "inner", "arm0"]);
    case.line("inner:".into());
    switch(case, &inner_key, &["arm0", "arm1", "arm2", "arm3"]);
    let results = [0, 1, 2, 3].map(|arm| {
        case.line(format!("arm{arm}:"));
        let result = case.fixed(format!("udiv i64 {unknown}, {}", 3 + 2 * arm));
        case.line("br label %join".into());
        format!("[ {result}, %arm{arm} ]")
    });
    case.line("join:".into());
    case.fixed(format!("phi i64 {}", results.join(", ")))
}
