//! Compiles an expression over columns at run time, as a query engine would.
//!
//! ```sh
//! cargo run --example columns -- 'price * quantity * (1 - discount)'
//! ```
//!
//! On an AArch64 host it runs the code. Anywhere else it prints the assembly.

use std::error::Error;
use std::iter::Peekable;

use riffle::builder::{Builder, FunctionBuilder, Type, Value};
use riffle::{Compiler, Emit, Jit};

const COLUMNS: [&str; 3] = ["price", "quantity", "discount"];
/// The operators, the loosest first.
const LEVELS: [[&str; 2]; 2] = [["+", "-"], ["*", "/"]];
const MAX_TOKENS: usize = 1000;

type Outcome<T> = Result<T, Box<dyn Error>>;

/// Parses an expression and builds its value for one row, in a single pass.
struct Row<'a> {
    tokens: Peekable<std::str::SplitWhitespace<'a>>,
    columns: Vec<Value>,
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

/// `void evaluate(float *restrict out, const float *const *columns, size_t rows)`
fn build(expression: &str) -> Outcome<riffle::ir::Module> {
    let spaced = "+-*/()".chars().fold(expression.to_owned(), |text, sign| text.replace(sign, &format!(" {sign} ")));
    if spaced.split_whitespace().count() > MAX_TOKENS {
        return Err("the expression is too long".into());
    }
    let (mut builder, mut parsed) = (Builder::new(), Ok(()));
    builder.function("evaluate", &[Type::Ptr, Type::Ptr, Type::U64], None, |f| {
        let (out, table, rows) = (f.param(0), f.param(1), f.param(2));
        f.restrict(0);
        let column = |number| {
            let number = f.int(Type::U64, number as i64);
            f.load(Type::Ptr, table, number)
        };
        let columns = (0..COLUMNS.len()).map(column).collect();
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

fn main() -> Outcome<()> {
    let expression = std::env::args().nth(1).unwrap_or("price * quantity * (1 - discount)".into());
    let module = build(&expression)?;
    if !cfg!(target_arch = "aarch64") {
        print!("{}", String::from_utf8(Compiler::new().compile_module(module, Emit::Assembly)?.bytes)?);
        return Ok(());
    }

    let program = Jit::new().compile_module(module)?;
    let data = [[10.0f32, 20.0, 5.0, 8.0, 100.0], [1.0, 2.0, 10.0, 3.0, 1.0], [0.0, 0.5, 0.25, 0.0, 0.75]];
    let (columns, mut out) = (data.each_ref().map(|column| column.as_ptr()), [0.0f32; 5]);
    // SAFETY: this is the signature that `build` gave it, and each array has `out.len()` elements.
    #[expect(unsafe_code, reason = "the generated code is called here")]
    let evaluate = unsafe { program.function::<extern "C" fn(*mut f32, *const *const f32, usize)>("evaluate") };
    evaluate.ok_or("no function")?(out.as_mut_ptr(), columns.as_ptr(), out.len());
    println!("{expression} = {out:?}");
    Ok(())
}
