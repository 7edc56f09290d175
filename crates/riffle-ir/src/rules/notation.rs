//! The macros that turn the notation of [the parent module](super) into tests and calls.

/// The result of the first rule that applies to `$root`, an `Expr` or a `Choice`, as the `Rewriter` `$cx` makes it.
#[macro_export]
macro_rules! rules {
    ($cx:ident, $root:expr; $(
        $op:tt $([$($detail:tt)*])? ($($operands:tt)*)
        $(if $before:expr)? $(, let $name:pat = $found:expr)* $(, if $after:expr)?
        => $head:tt $([$($made:tt)*])? $(($($terms:tt)*))?;
    )*) => {{
        #[allow(irrefutable_let_patterns, unused_parens, clippy::redundant_pattern_matching)]
        let result = 'applied: {
            #[allow(unused_imports)]
            use $crate::rules::Rewriter as _;
            let root = $root;
            $({
                const RULE: &str = concat!(file!(), ": ", stringify!($op $([$($detail)*])? ($($operands)*) $(if $before)? => $head));
                $crate::rules::coverage::note(RULE, false);
                $crate::pattern!(@operation ($cx, $crate::rules::Rewriter::func($cx)) root $op $([$($detail)*])? ($($operands)*) {
                    if true $(&& $before)? $(&& let $name = $found)* $(&& $after)? {
                        let term = $crate::term!($cx, root.ty, $head $([$($made)*])? $(($($terms)*))?);
                        $crate::rules::coverage::note(RULE, true);
                        break 'applied Some($crate::rules::Rewriter::value($cx, term, root.ty));
                    }
                });
            })*
            None
        };
        result
    }};
}

/// `Some($result)` if `$value` of `$func` matches a pattern. It only asks, and so needs no `Rewriter`.
#[macro_export]
macro_rules! find {
    ($func:expr, $value:expr, $op:tt $([$($detail:tt)*])? ($($operands:tt)*) $(if $guard:expr)? => $result:expr) => {{
        #[allow(irrefutable_let_patterns, unused_parens)]
        let result = 'found: {
            let value = $value;
            $crate::pattern!(((), $func) [value] ($op $([$($detail)*])? ($($operands)*)) {
                if true $(&& $guard)? {
                    break 'found Some($result);
                }
            });
            None
        };
        result
    }};
}

/// Runs `$then` for each way in which a list of values matches a list of patterns.
#[doc(hidden)]
#[macro_export]
macro_rules! pattern {
    (@is $actual:expr, {$op:expr}) => { $actual == $op };
    (@is $actual:expr, $op:tt $([$($detail:tt)*])?) => {{
        #[allow(unused_variables)]
        let is_alike = matches!($actual, $op $(($($detail)*))?);
        is_alike
    }};
    (@operation $in:tt $e:ident {$op:expr} $operands:tt $then:block) => {
        if $e.op == $op {
            $crate::pattern!(@operation $in $e _ $operands $then)
        }
    };
    (@operation $in:tt $e:ident $op:tt $([$($detail:tt)*])? ($($operands:tt)*) $then:block) => {
        if let $op $(($($detail)*))? = $e.op {
            for order in 0..$e.orders() {
                let [_a, _b, _c, _d] = $e.operands(order);
                $crate::pattern!($in [_a _b _c _d] ($($operands)*) $then)
            }
        }
    };
    ($in:tt $values:tt () $then:block) => { $then };
    ($in:tt [$v:ident $($vs:ident)*] (, $($rest:tt)*) $then:block) => { $crate::pattern!($in [$($vs)*] ($($rest)*) $then) };
    (($cx:expr, $f:expr) [$v:ident $($vs:ident)*] ($($patterns:tt)*) $then:block) => {
        $crate::pattern!(@first $cx, $f, $v (($cx, $f) [$v $($vs)*]) ($($patterns)*) $then)
    };

    // Each of these tests the first value, and leaves it in the list for what follows up to the next comma.
    (@first $cx:expr, $f:expr, $v:ident ($($go:tt)*) (@ $($rest:tt)*) $then:block) => { $crate::pattern!($($go)* ($($rest)*) $then) };
    (@first $cx:expr, $f:expr, $v:ident ($($go:tt)*) (once $($rest:tt)*) $then:block) => {
        $crate::pattern!($($go)* ($($rest)*) { if $cx.has_one_use($v) $then })
    };
    (@first $cx:expr, $f:expr, $v:ident ($($go:tt)*) (bool $($rest:tt)*) $then:block) => {
        if $f.ty($v).lane_bits() == 1 { $crate::pattern!($($go)* ($($rest)*) $then) }
    };
    (@first $cx:expr, $f:expr, $v:ident ($($go:tt)*) (const $($rest:tt)*) $then:block) => {
        if let $crate::Op::Const(_) = $f[$v].op { $crate::pattern!($($go)* ($($rest)*) $then) }
    };
    (@first $cx:expr, $f:expr, $v:ident ($($go:tt)*) (float $number:literal $($rest:tt)*) $then:block) => {
        if $f.float($v) == Some($number) { $crate::pattern!($($go)* ($($rest)*) $then) }
    };
    (@first $cx:expr, $f:expr, $v:ident ($($go:tt)*) (= $same:ident $($rest:tt)*) $then:block) => {
        if $v == $same { $crate::pattern!($($go)* ($($rest)*) $then) }
    };
    (@first $cx:expr, $f:expr, $v:ident ($($go:tt)*) (# $bits:tt $($rest:tt)*) $then:block) => {
        if let Some($bits) = $f.bits($v) { $crate::pattern!($($go)* ($($rest)*) $then) }
    };
    (@first $cx:expr, $f:expr, $v:ident ($($go:tt)*) ($op:tt $([$($detail:tt)*])? ($($operands:tt)*) $($rest:tt)*) $then:block) => {
        if $crate::pattern!(@is $f[$v].op, $op $([$($detail)*])?) {
            let e = $crate::rules::Expr::of($f, $v);
            $crate::pattern!(@operation ($cx, $f) e $op $([$($detail)*])? ($($operands)*) { $crate::pattern!($($go)* ($($rest)*) $then) })
        }
    };
    (@first $cx:expr, $f:expr, $v:ident ($($go:tt)*) ({$number:expr} $($rest:tt)*) $then:block) => {
        if $f.is_number($v, $number) { $crate::pattern!($($go)* ($($rest)*) $then) }
    };
    (@first $cx:expr, $f:expr, $v:ident ($($go:tt)*) ($number:literal $($rest:tt)*) $then:block) => {
        if $f.is_number($v, $number) { $crate::pattern!($($go)* ($($rest)*) $then) }
    };
    (@first $cx:expr, $f:expr, $v:ident ($($go:tt)*) ($name:tt $($rest:tt)*) $then:block) => {{
        let $name = $v;
        $crate::pattern!($($go)* ($($rest)*) $then)
    }};
}

/// A rule's result, or a part of it, as a `Term`.
#[doc(hidden)]
#[macro_export]
macro_rules! term {
    (@op {$op:expr}) => { $op };
    (@op $op:ident $([$($detail:tt)*])?) => { $op $(($($detail)*))? };
    ($cx:expr, $whole:expr, $number:literal) => { $crate::rules::Term::Number($number) };
    ($cx:expr, $whole:expr, $name:ident) => { $crate::rules::Term::from($name) };
    ($cx:expr, $whole:expr, {$value:expr}) => { $crate::rules::Term::from($value) };
    ($cx:expr, $whole:expr, $op:tt $([$($detail:tt)*])? (
        $($head:tt $([$($made:tt)*])? $(($($terms:tt)*))?),+ $(; $flags:expr)?
    )) => {{
        let terms = [$($crate::term!($cx, $whole, $head $([$($made)*])? $(($($terms)*))?)),+];
        let (op, flags) = ($crate::term!(@op $op $([$($detail)*])?), $crate::Flags::empty() $(| $flags)?);
        $crate::rules::Term::Value($cx.operation(op, terms, flags, $whole))
    }};
}

/// Makes what a rule's result would, from left to right, with any `Rewriter` such as a `Builder`. It takes no casts.
#[macro_export]
macro_rules! build {
    ($cx:expr, $($result:tt)+) => {{
        #[allow(unused_imports)]
        use $crate::{FloatPredicate::*, IntPredicate::*, Op::*, Sign::*, rules::Rewriter as _};
        let term = $crate::term!($cx, $crate::Type::VOID, $($result)+);
        $cx.value(term, $crate::Type::VOID)
    }};
}
