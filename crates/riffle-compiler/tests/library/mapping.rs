//! One operation in a loop over arrays, so that it is tried as vector code, as a remainder and in the interpreter.

#![expect(unsafe_code, reason = "generated code is called here")]

use riffle::builder::{Builder, FunctionBuilder, Type, Value};
use riffle::{Compiler, Jit, Module, Program, Scalar};

pub type Operation = fn(&mut FunctionBuilder, Value, Value) -> Value;

/// `void map(To *out, const From *a, const From *b, size_t n)`
pub struct Mapping {
    module: Module,
    program: Program,
}

impl Mapping {
    pub fn new(from: Type, operation: Operation) -> Mapping {
        let mut builder = Builder::new();
        builder.function("map", &[Type::Ptr, Type::Ptr, Type::Ptr, Type::U64], None, |f| {
            f.restrict(0);
            f.repeat(f.param(3), |f, i| {
                let (a, b) = (f.load(from, f.param(1), i), f.load(from, f.param(2), i));
                let result = operation(f, a, b);
                f.store(result, f.param(0), i);
            });
            f.ret(None);
        });
        let module = builder.finish().unwrap();
        let program = Jit::with_compiler(Compiler::new().remarks(true)).compile_module(module.clone()).unwrap();
        Mapping { module, program }
    }

    pub fn is_vectorized(&self) -> bool {
        self.program.remarks().iter().any(|remark| remark.applied)
    }

    pub fn compiled<T, R: Default + Clone>(&self, a: &[T], b: &[T]) -> Vec<R> {
        assert_eq!(a.len(), b.len());
        let mut out = vec![R::default(); a.len()];
        // SAFETY: each test names the types that its operation has.
        let map = unsafe { self.program.function::<extern "C" fn(*mut R, *const T, *const T, usize)>("map") }.unwrap();
        map(out.as_mut_ptr(), a.as_ptr(), b.as_ptr(), a.len());
        out
    }

    pub fn interpreted<T: Scalar, R: Scalar + Default>(&self, a: &[T], b: &[T]) -> Vec<R> {
        let mut out = vec![R::default(); a.len()];
        self.module
            .interpret::<()>("map", [out.as_mut_slice().into(), a.into(), b.into(), (a.len() as u64).into()])
            .unwrap();
        out
    }
}
