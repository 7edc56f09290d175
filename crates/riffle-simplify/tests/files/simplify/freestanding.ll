; Without the C library, `strlen` may do anything. Where null is an address, an object may be there.
; riffle compile -O1 --emit ir
; expect: @measures
; expect: call i64 @strlen
; expect: load i32, ptr @calls
; expect: @object_at_null
; expect: icmp eq ptr %p, null
; expect: @member_at_null
; expect: icmp eq ptr %member, null

@calls = global i32 0

define i32 @measures(ptr %text) "no-builtins" {
  store i32 0, ptr @calls
  %length = call i64 @strlen(ptr %text) nobuiltin
  %count = load i32, ptr @calls
  ret i32 %count
}

define i1 @object_at_null(ptr dereferenceable(4) %p) null_pointer_is_valid {
  %is_null = icmp eq ptr %p, null
  ret i1 %is_null
}

define i1 @member_at_null(ptr nonnull %p, i64 %offset) null_pointer_is_valid {
  %member = getelementptr inbounds i8, ptr %p, i64 %offset
  %is_null = icmp eq ptr %member, null
  ret i1 %is_null
}

declare i64 @strlen(ptr) "no-builtins"
