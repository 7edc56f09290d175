; A truth value that is kept in a byte is still a reduction, and one that `&&` settles ends the loop.
; riffle compile --remarks --cpu neoverse-n1 -o -
; expect: in `all_below`: vectorized loop
; expect: in `all_below_lazily`: vectorized search
; riffle compile --cpu neoverse-n1 -o -
; expect: umax v
; riffle check
; call: all_below([1, 2, 3, 4, 5, 6, 7, 8, 9], 9) -> 0
; call: all_below([1, 2, 3, 4, 5, 6, 7, 8, 9], 8) -> 1
; call: all_below_lazily([1, 2, 30], 1000) -> 0
; call: all_below_lazily([1, 2, 3], 3) -> 1

target triple = "aarch64-linux-gnu"

define i8 @all_below(ptr %in, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %fine = phi i8 [ 1, %entry ], [ %kept, %loop ]
  %x.at = getelementptr inbounds i32, ptr %in, i64 %i
  %x = load i32, ptr %x.at
  %below = icmp ult i32 %x, 9
  %term = zext i1 %below to i32
  %wide = zext i8 %fine to i32
  %both = and i32 %wide, %term
  %truth = icmp ne i32 %both, 0
  %kept = zext i1 %truth to i8
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i8 %kept
}

define i8 @all_below_lazily(ptr %in, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %join ]
  %fine = phi i8 [ 1, %entry ], [ %kept, %join ]
  %so.far = trunc i8 %fine to i1
  br i1 %so.far, label %test, label %join
test:
  %x.at = getelementptr inbounds i32, ptr %in, i64 %i
  %x = load i32, ptr %x.at
  %below = icmp ult i32 %x, 9
  br label %join
join:
  %truth = phi i1 [ false, %loop ], [ %below, %test ]
  %kept = zext i1 %truth to i8
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i8 %kept
}
