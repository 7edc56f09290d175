; Sums of polynomials of counters need no loop, and are exact where their products wrap.
; riffle compile -O1 --emit ir -o -
; expect: @cubes
; reject: phi i32
; riffle check
; call: cubes(10) -> 2025
; call: cubes(3000) -> 20236502250000
; call: fall(5, 2, 4) -> 40
; call: fall(5, 2, 2000) -> 4012000
; call: last_quotient(100) -> 1400
; call: beside_stores([0, 0, 0, 0], 4) -> 6, %0 = [0, 1, 2, 3]

target triple = "aarch64-linux-gnu"

define i64 @cubes(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %total, %loop ]
  %square = mul i64 %i, %i
  %cube = mul i64 %square, %i
  %total = add i64 %sum, %cube
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 %total
}

define i32 @fall(i32 %start, i32 %gravity, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %speed = phi i32 [ %start, %entry ], [ %faster, %loop ]
  %way = phi i32 [ 0, %entry ], [ %further, %loop ]
  %faster = add i32 %speed, %gravity
  %further = add i32 %way, %faster
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %further
}

define i64 @last_quotient(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %square = mul i64 %i, %i
  %quotient = udiv i64 %square, 7
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 %quotient
}

define i32 @beside_stores(ptr %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %low = trunc i64 %i to i32
  %total = add i32 %sum, %low
  %to = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 %low, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %total
}
