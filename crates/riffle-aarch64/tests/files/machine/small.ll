; Under `optsize`, arms share their ends, and a loop of unknown length stays scalar.
; riffle compile --remarks
; expect: in `clear`: loop not vectorized: vector code would be larger
; riffle compile
; expect: ends:
; expect: bl first
; expect: bl second
; expect: b .L
; expect: clear:
; riffle check
; call: ends(true, [0, 0]) -> void, %1 = [1, 77]
; call: ends(false, [0, 0]) -> void, %1 = [2, 77]
define internal void @first(ptr %p) noinline {
  store i32 1, ptr %p
  ret void
}

define internal void @second(ptr %p) noinline {
  store i32 2, ptr %p
  ret void
}

define void @ends(i1 %which, ptr %p) optsize {
  %last = getelementptr i32, ptr %p, i64 1
  br i1 %which, label %a, label %b
a:
  call void @first(ptr %p)
  store volatile i32 77, ptr %last
  br label %done
b:
  call void @second(ptr %p)
  store volatile i32 77, ptr %last
  br label %done
done:
  ret void
}

define void @clear(ptr %p, i64 %n) optsize {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  %old = load i32, ptr %at
  %new = and i32 %old, 15
  store i32 %new, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
