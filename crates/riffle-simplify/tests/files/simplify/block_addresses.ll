; A block's address stays out of other functions, whether it comes as an argument or from a constant table.
; riffle compile -O1 --emit ir
; expect: store volatile ptr %address
; expect: %address = load ptr, ptr @table
; expect: tail call void @keep(ptr blockaddress(@by_argument
; call: by_argument() -> 1
; call: by_table() -> 1

@kept = global ptr null
@table = internal constant [1 x ptr] [ptr blockaddress(@by_table, %taken)]

define internal void @keep(ptr %address) noinline {
  store volatile ptr %address, ptr @kept
  ret void
}

define internal void @keep_first() noinline {
  %address = load ptr, ptr @table
  store volatile ptr %address, ptr @kept
  ret void
}

define i32 @by_argument() {
  call void @keep(ptr blockaddress(@by_argument, %taken))
  %target = load volatile ptr, ptr @kept
  indirectbr ptr %target, [label %taken, label %other]
taken:
  ret i32 1
other:
  ret i32 2
}

define i32 @by_table() {
  call void @keep_first()
  %target = load volatile ptr, ptr @kept
  indirectbr ptr %target, [label %taken, label %other]
taken:
  ret i32 1
other:
  ret i32 2
}
