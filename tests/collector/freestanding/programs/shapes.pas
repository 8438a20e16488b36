{ Calls a function directly, a method through its table, and raises exceptions. }
program shapes;
{$mode objfpc}
uses sysutils;

type
  TShape = class
    function Area(side: Int64): Int64; virtual;
  end;

function Leaf(x: Int64): Int64;
begin
  Result := (x * 3 + 1) and $FFFF;
end;

function TShape.Area(side: Int64): Int64;
begin
  Result := Leaf(side) + Leaf(side + 1);
end;

procedure Complain;
begin
  raise Exception.Create('expected');
end;

var
  shape: TShape;
  i: Integer;
  sum: Int64 = 0;
begin
  shape := TShape.Create;
  for i := 1 to 3000000 do
    sum := shape.Area(sum);
  for i := 1 to 77 do
    try
      Complain;
    except
      Inc(sum);
    end;
  WriteLn(sum);
end.
