// a + b or a - b.
module weft_float_add #(
    parameter E = 8,
    parameter M = 23,
    parameter [0:0] SUBTRACTS = 0
) (
    input  wire         clock,
    input  wire [E+M:0] a,
    input  wire [E+M:0] b,
    output wire [E+M:0] y
);
  localparam WIDTH = M + 5;  // A carry, the significand, and three bits below it.

  // Cycles 1 and 2: the one of larger magnitude first.
  reg [E+M:0] left, right, larger, smaller;
  reg         swaps;
  always @(posedge clock) begin
    {left, right} <= {a, b[E+M] != SUBTRACTS, b[E+M-1:0]};
    swaps <= a[E+M-1:0] < b[E+M-1:0];
    {larger, smaller} <= swaps ? {right, left} : {left, right};
  end

  wire         larger_sign, larger_infinite, larger_nan, smaller_sign, smaller_infinite, smaller_nan;
  wire [E+2:0] larger_exponent, smaller_exponent;
  wire [M:0]   larger_significand, smaller_significand;
  weft_unpack #(.E(E), .M(M)) unpack_larger (
      .number(larger), .sign(larger_sign), .exponent(larger_exponent), .significand(larger_significand),
      .is_infinite(larger_infinite), .is_nan(larger_nan));
  weft_unpack #(.E(E), .M(M)) unpack_smaller (
      .number(smaller), .sign(smaller_sign), .exponent(smaller_exponent), .significand(smaller_significand),
      .is_infinite(smaller_infinite), .is_nan(smaller_nan));

  // Cycles 3 to 6 align, and 7 and 8 add.
  wire         differ = larger_sign != smaller_sign;
  wire         cancel = differ && larger[E+M-1:0] == smaller[E+M-1:0];
  reg  [M:0]   lesser;
  reg  [E+2:0] places;
  always @(posedge clock) {lesser, places} <= {smaller_significand, larger_exponent - smaller_exponent};

  wire [WIDTH-1:0] lowered, sum;
  wire [M:0]       greater;
  wire             subtracts;
  weft_shift_down #(.WIDTH(WIDTH), .X(E + 3)) align (
      .clock(clock), .in({1'b0, lesser, 3'd0}), .places(places), .out(lowered));
  weft_delay #(.WIDTH(M + 2), .DEPTH(4)) waiting (
      .clock(clock), .in({larger_significand, differ}), .out({greater, subtracts}));
  weft_long_add #(.WIDTH(WIDTH)) add (
      .clock(clock), .a({1'b0, greater, 3'd0}), .b(lowered ^ {WIDTH{subtracts}}), .carry(subtracts), .y(sum));

  wire         sign, is_infinite, is_nan;
  wire [E+2:0] exponent;
  weft_delay #(.WIDTH(E + 6), .DEPTH(6)) beside (
      .clock(clock),
      .in({larger_sign && !cancel, larger_exponent + 1'b1, larger_infinite,
           larger_nan || smaller_nan || (smaller_infinite && differ)}),
      .out({sign, exponent, is_infinite, is_nan}));

  weft_pack #(.E(E), .M(M), .WIDTH(WIDTH)) pack (
      .clock(clock), .sign(sign), .exponent(exponent), .magnitude(sum), .is_infinite(is_infinite),
      .is_nan(is_nan), .y(y));
endmodule
