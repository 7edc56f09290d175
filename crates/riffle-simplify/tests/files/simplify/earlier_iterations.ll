; What a branch says of this iteration's value, it does not say of the last one's, which a phi carries.
; riffle compile -O1 --emit ir
; expect: select i1 %present, i1 %was_null, i1 false
; expect: select i1 %present, ptr @first, ptr %current
; expect: @after_large
; expect: phi i32
; expect: %was_large = icmp ugt
; call: after_null(i64[8, 0, 8, 8, 0, 8], 6) -> 2
; call: after_null_through_two_phis(i64[8, 0, 8, 8, 0, 8], 6) -> 2
; call: after_large([15, 30, 5]) -> 1
; call: after_large([30, 15, 5]) -> 0

@first = global i32 0

define i32 @after_null(ptr %list, i64 %n) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %count = phi i32 [ 0, %entry ], [ %total, %latch ]
  %previous = phi ptr [ @first, %entry ], [ %current, %latch ]
  %at = getelementptr ptr, ptr %list, i64 %i
  %current = load ptr, ptr %at
  %present = icmp ne ptr %current, null
  br i1 %present, label %look_back, label %latch

look_back:
  %was_null = icmp eq ptr %previous, null
  %one = zext i1 %was_null to i32
  %more = add i32 %count, %one
  br label %latch

latch:
  %total = phi i32 [ %count, %loop ], [ %more, %look_back ]
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done

done:
  ret i32 %total
}

define i32 @after_null_through_two_phis(ptr %list, i64 %n) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %count = phi i32 [ 0, %entry ], [ %total, %latch ]
  %previous = phi ptr [ @first, %entry ], [ %kept, %latch ]
  %at = getelementptr ptr, ptr %list, i64 %i
  %current = load ptr, ptr %at
  %present = icmp ne ptr %current, null
  br i1 %present, label %look_back, label %latch

look_back:
  %was_null = icmp eq ptr %previous, null
  %one = zext i1 %was_null to i32
  %more = add i32 %count, %one
  br label %latch

latch:
  %total = phi i32 [ %count, %loop ], [ %more, %look_back ]
  %kept = phi ptr [ %current, %loop ], [ @first, %look_back ]
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done

done:
  ret i32 %total
}

define i32 @after_large(ptr %list) {
entry:
  br label %loop

loop:
  %pair = phi { i32, i32 } [ zeroinitializer, %entry ], [ %whole, %latch ]
  %previous = extractvalue { i32, i32 } %pair, 0
  %i = extractvalue { i32, i32 } %pair, 1
  %at = getelementptr i32, ptr %list, i32 %i
  %current = load i32, ptr %at
  %is_small = icmp ult i32 %current, 10
  br i1 %is_small, label %done, label %latch

done:
  %was_large = icmp ugt i32 %previous, 20
  %result = zext i1 %was_large to i32
  ret i32 %result

latch:
  %next = add i32 %i, 1
  %half = insertvalue { i32, i32 } poison, i32 %current, 0
  %whole = insertvalue { i32, i32 } %half, i32 %next, 1
  br label %loop
}
