; An address keeps its bits in a float.
; riffle compile
; reject: movi
; riffle opt -O3
; expect: load double
; expect: load <2 x double>
; expect: bitcast i64

@object = global i32 0
@table = constant [2 x ptr] [ptr @object, ptr @object]

define double @loaded() {
  %boxed = load double, ptr @table
  ret double %boxed
}

define <2 x double> @loaded_lanes() {
  %boxed = load <2 x double>, ptr @table, align 8
  ret <2 x double> %boxed
}

define double @cast() {
  %bits = ptrtoint ptr @object to i64
  %boxed = bitcast i64 %bits to double
  ret double %boxed
}
