; `#pragma clang section` names a section for each kind of variable.
; riffle llc -mtriple=aarch64-linux-gnu
; expect: own_data
; expect: own_zeros
; expect: own_constants
; expect: own_tables
; expect: .quad data+5

@data = global i32 1 #0
@zeros = global i32 0 #0
@number = constant i32 1 #0
@table = constant i64 add (i64 5, i64 ptrtoint (ptr @data to i64)) #0

attributes #0 = { "bss-section"="own_zeros" "data-section"="own_data" "relro-section"="own_tables" "rodata-section"="own_constants" }
