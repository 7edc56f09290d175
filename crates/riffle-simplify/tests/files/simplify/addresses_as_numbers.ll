; Rules for integers leave alone what is really an address.
; riffle check
; riffle compile -O3 --emit ir -o -
; expect: xor i1 %x, %y
; expect: extractelement <2 x i8>
; reject: ret i8 poison

@aligned = global i8 0, align 256

define i1 @signs_differ(ptr %a, ptr %b) {
  %x = icmp slt ptr %a, null
  %y = icmp slt ptr %b, null
  %differ = xor i1 %x, %y
  ret i1 %differ
}

define i8 @lane_by_address() {
  %index = ptrtoint ptr @aligned to i8
  %lane = extractelement <2 x i8> <i8 5, i8 6>, i8 %index
  ret i8 %lane
}
