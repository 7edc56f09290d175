; The last load has no range, and must not get one from the loads that a phi joins.
; riffle check
; riffle compile -O1 --emit ir
; expect: phi i32 [ %x, %a ], [ %y, %b ]
; expect: %is_small = icmp ult
; call: joined([50], 1) -> 77

@left = global i64 0
@right = global i32 0

define i32 @joined(ptr %p, i1 %c) {
entry:
  br i1 %c, label %a, label %b
a:
  store volatile i64 1, ptr @left
  %x = load i32, ptr %p, !range !0
  %x.frozen = freeze i32 %x
  %is_three = icmp eq i32 %x.frozen, 3
  br label %join
b:
  store volatile i32 1, ptr @right
  %y = load i32, ptr %p, !range !0
  %y.frozen = freeze i32 %y
  %is_four = icmp eq i32 %y.frozen, 4
  br label %join
join:
  %matches = phi i1 [ %is_three, %a ], [ %is_four, %b ]
  %ranged = load i32, ptr %p, !range !0
  %plain = load i32, ptr %p
  %is_small = icmp ult i32 %plain, 10
  %small = select i1 %matches, i32 %ranged, i32 5
  %result = select i1 %is_small, i32 %small, i32 77
  ret i32 %result
}

!0 = !{i32 0, i32 10}
