//! Riffle's intermediate representation and its analyses. It knows no text format and no target.

pub mod analysis;
mod assembly;
mod builder;
mod cfg;
mod constant;
pub mod copy;
mod cost;
mod diagnostic;
mod effects;
pub mod fold;
mod function;
mod inst;
mod interner;
pub mod libm;
pub mod lifted;
pub mod mask;
pub mod math;
mod metadata;
mod module;
mod op;
pub mod protector;
pub mod rules;
mod signature;
pub mod ssa;
mod types;
pub mod verify;
pub mod versions;

pub use assembly::{AsmOperand, AsmPiece, AsmRole, AsmSource, Assembly, ModuleAssembly, asm_statements};
pub use builder::Builder;
pub use constant::Constant;
pub use cost::{Cost, CostModel, Price};
pub use diagnostic::{Error, Remark, WeighedPlan};
pub use function::{Block, BlockData, Blocks, CallId, ConstId, Function, MaskId, Names, table};
pub use inst::{Args, Flags, Inst, Location, Value, short_list};
pub use metadata::{Attachments, Metadata, MetadataKind, Node, NodeId, Operand};
pub use module::{Comdat, Context, Global, GlobalKind, Linkage, Module, Symbol, TlsModel, UnnamedAddr, Visibility};
pub use op::{
    Access, Align, FloatPredicate, IntPredicate, MathFn, NanRule, Op, Ordering, Reduction, RmwOp, Rounding, Sign,
};
pub use signature::{Attr, Attributes, Attrs, CallSite, Callee, CallingConvention, MemoryEffects, Param, Signature};
pub use types::{Aggregate, Kind, Type, Types};
