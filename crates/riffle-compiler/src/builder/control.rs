//! Blocks, and the loops and conditions that are made of them.

use riffle_ir::{self as ir, Flags, Op};

use super::{Compare, FunctionBuilder, Type, Value};

/// A run of operations that ends in a jump, a branch or a return.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    id: ir::Block,
    function: ir::Symbol,
}

impl FunctionBuilder<'_> {
    /// A new, empty block.
    pub fn block(&mut self) -> Block {
        Block { id: self.func.add_block(), function: self.func.symbol }
    }

    fn is_own(&self, block: Block) -> bool {
        let is_own = block.function == self.func.symbol && self.func.blocks.is_valid(block.id);
        self.require(is_own, "a block belongs to another function")
    }

    /// Makes `block` the one that operations are appended to.
    pub fn switch_to(&mut self, block: Block) {
        if self.is_own(block) {
            self.current = block.id;
        }
    }

    fn end_block(&mut self, op: Op, args: &[Value], targets: &[Block]) {
        self.append(op, ir::Type::VOID, args, Flags::empty());
        for &target in targets {
            if self.is_own(target) {
                self.func.add_edge(self.current, target.id);
            }
        }
    }

    /// Ends the current block by going to `target`.
    pub fn jump(&mut self, target: Block) {
        self.end_block(Op::Jump, &[], &[target]);
    }

    /// Ends the current block by going to `then` if the condition holds, or else to `otherwise`.
    pub fn branch(&mut self, condition: Value, then: Block, otherwise: Block) {
        self.expect("a condition", condition, Type::Bool);
        self.end_block(Op::Branch, &[condition], &[then, otherwise]);
    }

    /// Ends the current block by returning from the function.
    pub fn ret(&mut self, result: Option<Value>) {
        let (found, wanted) = (result.map(Value::ty), self.callee.result);
        self.require(found == wanted, format_args!("the result must be {wanted:?}, not {found:?}"));
        self.end_block(Op::Return, result.as_slice(), &[]);
    }

    /// Runs `body` if the condition holds. The body may end its block, with a return for instance.
    pub fn when(&mut self, condition: Value, body: impl FnOnce(&mut Self)) {
        let (then, after) = (self.block(), self.block());
        self.branch(condition, then, after);
        self.fill(then, body, after);
        self.switch_to(after);
    }

    /// Runs `body` if the condition holds, or else `otherwise`. Either may end its block.
    pub fn when_else(&mut self, condition: Value, body: impl FnOnce(&mut Self), otherwise: impl FnOnce(&mut Self)) {
        let (then, other, after) = (self.block(), self.block(), self.block());
        self.branch(condition, then, other);
        self.fill(then, body, after);
        self.fill(other, otherwise, after);
        self.switch_to(after);
    }

    /// Runs `body` for as long as `condition`, which is worked out before each time, holds.
    pub fn repeat_while(&mut self, condition: impl FnOnce(&mut Self) -> Value, body: impl FnOnce(&mut Self)) {
        let (test, inside, after) = (self.block(), self.block(), self.block());
        self.jump(test);
        self.switch_to(test);
        let goes_on = condition(self);
        self.branch(goes_on, inside, after);
        self.fill(inside, body, test);
        self.switch_to(after);
    }

    /// Has `body` fill a block, and goes on to `next` unless that has ended it.
    fn fill(&mut self, block: Block, body: impl FnOnce(&mut Self), next: Block) {
        self.switch_to(block);
        body(self);
        if self.func.terminator(self.current).is_none() {
            self.jump(next);
        }
    }

    /// Runs `body` for each index from 0 up to, but not including, `count`. The index has the type of `count`.
    pub fn repeat(&mut self, count: Value, body: impl FnOnce(&mut Self, Value)) {
        self.require(count.ty.is_int(), format_args!("a count must be an integer, not {:?}", count.ty));
        let (zero, one, test) = (self.int(count.ty, 0), self.int(count.ty, 1), self.block());
        let (counter, position) = (self.variable(zero), self.position.clone());
        self.jump(test);
        self.switch_to(test);
        let index = self.get(counter);
        // A signed count may be negative. An unsigned one is exactly the number of trips, which `!=` shows best.
        let is_signed = count.ty.sign() == ir::Sign::Signed;
        let goes_on = self.compare(if is_signed { Compare::Less } else { Compare::NotEqual }, index, count);
        self.when(goes_on, |f| {
            body(f, index);
            if f.func.terminator(f.current).is_none() {
                // A remark on a loop names the line of its way back.
                f.position = position;
                let no_wrap = if is_signed { Flags::NUW | Flags::NSW } else { Flags::NUW };
                let next = f.push(Op::Add, count.ty, &[index, one], no_wrap);
                f.set(counter, next);
                f.jump(test);
            }
        });
    }
}
