; Edges that lowering drops, and blocks that they leave behind.
; call: into_the_middle(3) -> 8
; call: beyond_its_range(5) -> 2
; call: dead_dispatch() -> 1
; call: last_before_zero([4, 9, 0, 7]) -> 9

; The loop has two entries, and the constant branch leaves only the later one.
define i32 @into_the_middle(i32 %n) {
entry:
  br i1 false, label %first, label %second
first:
  %a = phi i32 [ 0, %entry ], [ %b, %second ]
  %raised = add i32 %a, 5
  br label %second
second:
  %b = phi i32 [ %n, %entry ], [ %raised, %first ]
  %small = icmp ult i32 %b, 6
  br i1 %small, label %first, label %exit
exit:
  ret i32 %b
}

define i32 @beyond_its_range(i32 %x) {
entry:
  %low = and i32 %x, 1
  switch i32 %low, label %other [ i32 0, label %exit
                                  i32 1, label %odd
                                  i32 9, label %other ]
odd:
  br label %exit
other:
  br label %exit
exit:
  %r = phi i32 [ 1, %entry ], [ 2, %odd ], [ 3, %other ]
  ret i32 %r
}

@label = internal global ptr blockaddress(@dead_dispatch, %target)

define i32 @dead_dispatch() {
entry:
  %address = load volatile ptr, ptr @label
  br i1 true, label %exit, label %dispatch
dispatch:
  indirectbr ptr %address, [label %target]
target:
  ret i32 2
exit:
  ret i32 1
}

define i32 @last_before_zero(ptr %start) {
entry:
  br label %loop
loop:
  %p = phi ptr [ %start, %entry ], [ %next, %loop ]
  %next = getelementptr inbounds i32, ptr %p, i64 1
  %x = load i32, ptr %next
  %done = icmp eq i32 %x, 0
  br i1 %done, label %exit, label %loop
exit:
  %r = load i32, ptr %p
  ret i32 %r
}
