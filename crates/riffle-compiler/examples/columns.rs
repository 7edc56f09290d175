//! Compiles an expression over columns at run time, as a query engine would.
//!
//! ```sh
//! cargo run --example columns -- 'price * quantity * (1 - discount)'
//! ```
//!
//! It prints the assembly and the values, which come from the JIT, or from the interpreter on a host that has none.

use std::error::Error;
use std::iter::Peekable;

use riffle::builder::{Builder, FunctionBuilder, Type, Value};
use riffle::{Compiler, Emit, Jit, Module};

const COLUMNS: [&str; 3] = ["price", "quantity", "discount"];
/// The operators, the loosest first.
const LEVELS: [[&str; 2]; 2] = [["+", "-"], ["*", "/"]];
const MAX_TOKENS: usize = 1000;

type Outcome<T> = Result<T, Box<dyn Error>>;

/// Parses an expression and builds its value for one row, in a single pass.
struct Row<'a> {
    tokens: Peekable<std::str::SplitWhitespace<'a>>,
    columns: [Value; 3],
    index: Value,
}

impl Row<'_> {
    fn expression(&mut self, f: &mut FunctionBuilder, level: usize) -> Outcome<Value> {
        let Some(operators) = LEVELS.get(level) else { return self.operand(f) };
        let mut left = self.expression(f, level + 1)?;
        while let Some(operator) = self.tokens.next_if(|token| operators.contains(token)) {
            let right = self.expression(f, level + 1)?;
            left = match operator {
                "+" => f.add(left, right),
                "-" => f.sub(left, right),
                "*" => f.mul(left, right),
                _ => f.div(left, right),
            };
        }
        Ok(left)
    }

    fn operand(&mut self, f: &mut FunctionBuilder) -> Outcome<Value> {
        let token = self.tokens.next().ok_or("the expression ends too soon")?;
        if token == "(" {
            let inner = self.expression(f, 0)?;
            return self.tokens.next_if_eq(&")").map(|_| inner).ok_or("a `)` is missing".into());
        }
        Ok(match COLUMNS.iter().position(|&name| name == token) {
            Some(column) => f.load(Type::F32, self.columns[column], self.index),
            None => f.float(Type::F32, token.parse().map_err(|_| format!("`{token}` is none of {COLUMNS:?}"))?),
        })
    }
}

/// `void evaluate(float *restrict out, size_t rows, const float *price, const float *quantity, const float *discount)`
fn build(expression: &str) -> Outcome<Module> {
    let spaced = "+-*/()".chars().fold(expression.to_owned(), |text, sign| text.replace(sign, &format!(" {sign} ")));
    if spaced.split_whitespace().count() > MAX_TOKENS {
        return Err("the expression is too long".into());
    }
    let (mut builder, mut parsed) = (Builder::new(), Ok(()));
    builder.function("evaluate", &[Type::Ptr, Type::U64, Type::Ptr, Type::Ptr, Type::Ptr], None, |f| {
        let [out, rows, columns @ ..] = [0, 1, 2, 3, 4].map(|index| f.param(index));
        f.restrict(0);
        f.repeat(rows, |f, index| {
            let mut row = Row { tokens: spaced.split_whitespace().peekable(), columns, index };
            parsed = row.expression(f, 0).and_then(|value| {
                f.store(value, out, index);
                row.tokens.next().map_or(Ok(()), |extra| Err(format!("`{extra}` is unexpected").into()))
            });
        });
        f.ret(None);
    });
    parsed?;
    Ok(builder.finish()?)
}

/// The value of the expression in each of five rows.
fn evaluate(expression: &str) -> Outcome<[f32; 5]> {
    let columns = [[10.0f32, 20.0, 5.0, 8.0, 100.0], [1.0, 2.0, 10.0, 3.0, 1.0], [0.0, 0.5, 0.25, 0.0, 0.75]];
    let (module, mut out) = (build(expression)?, [0.0f32; 5]);
    let rows = out.len() as u64;
    if cfg!(any(target_arch = "aarch64", all(target_arch = "x86_64", target_os = "linux"))) {
        type Evaluate = extern "C" fn(*mut f32, u64, *const f32, *const f32, *const f32);
        let program = Jit::new().compile_module(module)?;
        // SAFETY: this is the signature that `build` gave it, and each array has `rows` elements.
        #[expect(unsafe_code, reason = "the generated code is called here")]
        let evaluate = unsafe { program.function::<Evaluate>("evaluate") }.ok_or("no function")?;
        let [price, quantity, discount] = columns.each_ref().map(|column| column.as_ptr());
        evaluate(out.as_mut_ptr(), rows, price, quantity, discount);
    } else {
        let [price, quantity, discount] = columns.each_ref().map(|column| column.as_slice().into());
        module.interpret::<()>("evaluate", [out.as_mut_slice().into(), rows.into(), price, quantity, discount])?;
    }
    Ok(out)
}

fn main() -> Outcome<()> {
    let expression = std::env::args().nth(1).unwrap_or("price * quantity * (1 - discount)".into());
    let assembly = Compiler::new().cpu("native").compile_module(build(&expression)?, Emit::Assembly)?.bytes;
    println!("{}\n{expression} = {:?}", String::from_utf8(assembly)?, evaluate(&expression)?);
    Ok(())
}

#[test]
fn each_row_gets_its_value() {
    assert_eq!(evaluate("price * quantity * (1 - discount)").unwrap(), [10.0, 20.0, 37.5, 24.0, 25.0]);
    assert!(evaluate("price * tax").unwrap_err().to_string().contains("`tax`"));
}
