; The lanes of a vector lie side by side, also where an array's elements would be padded.
; call: offset_of_lane(2) -> 6

define i64 @offset_of_lane(i64 %lane) {
  %address = getelementptr <4 x i24>, ptr null, i64 0, i64 %lane
  %offset = ptrtoint ptr %address to i64
  ret i64 %offset
}
