; CRC-16/XMODEM, whose published value for the text "123456789" is 0x31c3.
; riffle compile -O1 --emit ir
; expect: constant [256 x i16]
; reject: select
; riffle check
; call: crc([49, 50, 51, 52, 53, 54, 55, 56, 57], 9) -> 12739

define i16 @crc(ptr %text, i64 %n) {
entry:
  br label %bytes
bytes:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %before = phi i16 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr i8, ptr %text, i64 %i
  %byte = load i8, ptr %at
  %wide = zext i8 %byte to i16
  %raised = shl i16 %wide, 8
  %mixed = xor i16 %before, %raised
  br label %bits
bits:
  %k = phi i32 [ 0, %bytes ], [ %k.next, %bits ]
  %sum = phi i16 [ %mixed, %bytes ], [ %next, %bits ]
  %shifted = shl i16 %sum, 1
  %reduced = xor i16 %shifted, 4129
  %carries = icmp slt i16 %sum, 0
  %next = select i1 %carries, i16 %reduced, i16 %shifted
  %k.next = add i32 %k, 1
  %again = icmp ne i32 %k.next, 8
  br i1 %again, label %bits, label %latch
latch:
  %i.next = add i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %bytes, label %done
done:
  ret i16 %next
}
