; With a length of zero the source aborts before it reads %n, which may be poison. So the count is frozen, and not
; only its comparison with the length.
; riffle opt -O3
; expect: freeze i
; expect: icmp
; expect: freeze i1
; call: checked([1, 2, 3], 3, -2147483644) -> 6

define i32 @checked(ptr %p, i32 %len, i32 %x) {
entry:
  %n = add nsw i32 %x, 2147483647
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %latch]
  %sum = phi i32 [0, %entry], [%more, %latch]
  %inside = icmp ult i32 %i, %len
  br i1 %inside, label %latch, label %fail
latch:
  %at = getelementptr i32, ptr %p, i32 %i
  %v = load i32, ptr %at
  %more = add i32 %sum, %v
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %out
fail:
  call void @abort()
  unreachable
out:
  ret i32 %more
}

declare void @abort() noreturn cold
