@table = private constant [4 x i64] [i64 10, i64 20, i64 30, i64 40]
@start = internal global ptr @table
@calls = global i64 0

declare i64 @triple(i64)

define i64 @next(i64 %index) {
  %table = load volatile ptr, ptr @start
  %at = getelementptr i64, ptr %table, i64 %index
  %entry = load i64, ptr %at
  %tripled = call i64 @triple(i64 %entry)
  %before = load i64, ptr @calls
  %after = add i64 %before, 1
  store i64 %after, ptr @calls
  %count = add i64 %after, 100
  %sum = add i64 %tripled, %count
  ret i64 %sum
}
