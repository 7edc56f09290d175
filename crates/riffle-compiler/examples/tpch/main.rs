//! Compiles and runs TPC-H's queries 1 and 6 over columns with nulls, as a query engine would.
//!
//! ```sh
//! cargo run --release --example tpch
//! ```

mod plan;
mod table;

use std::error::Error;
use std::time::Instant;

use riffle::{Jit, Program};

use self::plan::Expression::{Column, Count, Difference, Number, Product, Sum};
use self::plan::Plan;
use self::table::Field::{Discount, Price, Quantity, ShipDate, Tax};
use self::table::{GROUPS, Table};

type Outcome<T> = Result<T, Box<dyn Error>>;

/// The pricing summary of what was shipped by 1998-09-02. An average is a sum over the count of its own column.
fn q1() -> Plan {
    let discounted = Product([Column(Price), Difference([Number(100), Column(Discount)].into())].into());
    let charged = Product([discounted.clone(), Sum([Number(100), Column(Tax)].into())].into());
    let mut sums = vec![Column(Quantity), Column(Price), discounted, charged, Column(Discount)];
    sums.extend([Column(Quantity), Column(Price), Column(Discount), Number(1)].map(|term| Count(term.into())));
    Plan { ranges: vec![(ShipDate, i32::MIN, 10_471)], groups: GROUPS.len(), sums }
}

/// The revenue that was lost in 1994 to discounts of 5% to 7% on fewer than 24 items.
fn q6() -> Plan {
    let ranges = vec![(ShipDate, 8766, 9130), (Discount, 5, 7), (Quantity, i32::MIN, 23)];
    Plan { ranges, groups: 1, sums: vec![Product([Column(Price), Column(Discount)].into())] }
}

fn run(program: &Program, plan: &Plan, table: &Table) -> Outcome<Vec<i64>> {
    let mut totals = vec![0; plan.groups * plan.sums.len()];
    // SAFETY: this is the signature that `Plan::build` gave it, and each group has its totals.
    #[expect(unsafe_code, reason = "the generated code is called here")]
    let query = unsafe { program.function::<extern "C" fn(*const *const u8, usize, *mut i64)>("query") };
    query.ok_or("no function")?(table.buffers().as_ptr(), table.rows, totals.as_mut_ptr());
    Ok(totals)
}

/// Compiles and runs a query, and says how long that took.
fn answer(name: &str, plan: &Plan, table: &Table) -> Outcome<Vec<i64>> {
    let start = Instant::now();
    let program = Jit::new().compile_module(plan.build()?)?;
    let compiled = Instant::now();
    let totals = run(&program, plan, table)?;
    let ran = Instant::now();
    if plan.evaluate(table) != totals {
        return Err(format!("{name} has another answer when it is interpreted").into());
    }
    let (compiling, running, interpreting) = (compiled - start, ran - compiled, ran.elapsed());
    println!("{name}: compiled in {compiling:.1?} and run in {running:.1?}, or interpreted in {interpreting:.1?}");
    Ok(totals)
}

fn main() -> Outcome<()> {
    let table = Table::random(1_000_000);
    let summary = answer("Q1", &q1(), &table)?;
    println!("group  quantity     base price     discounted        charged  average quantity, price, discount    rows");
    for (group, &sums) in GROUPS.iter().zip(summary.as_chunks::<9>().0) {
        let [quantity, price, discounted, charged, discount, quantities, prices, discounts, rows] =
            sums.map(|sum| sum as f64);
        print!("{group:5} {quantity:9} {:14.2} {:14.2} {:14.2}", price / 1e2, discounted / 1e4, charged / 1e6);
        println!(
            " {:13.2} {:10.2} {:9.4} {rows:7}",
            quantity / quantities,
            price / prices / 1e2,
            discount / discounts / 1e2
        );
    }
    println!("revenue {:.2}", answer("Q6", &q6(), &table)?[0] as f64 / 1e4);
    Ok(())
}

#[test]
fn the_generated_queries_agree_with_the_interpreted_ones() {
    for plan in [q1(), q6()] {
        let program = Jit::new().compile_module(plan.build().unwrap()).unwrap();
        for table in [0, 5, 67, 10_003].map(Table::random) {
            assert_eq!(run(&program, &plan, &table).unwrap(), plan.evaluate(&table));
        }
        assert!(plan.evaluate(&Table::random(10_003)).iter().all(|&total| total > 0));
    }
}
