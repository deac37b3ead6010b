// The number nearest to the integer a.
module weft_integer_to_float #(
    parameter E = 8,
    parameter M = 23,
    parameter WIDTH = 32,
    parameter [0:0] SIGNED = 1
) (
    input  wire             clock,
    input  wire [WIDTH-1:0] a,
    output wire [E+M:0]     y
);
  localparam integer EXPONENT = (1 << (E - 1)) - 1 + WIDTH - 1;

  wire             is_negative = SIGNED && a[WIDTH-1];
  wire             sign;
  wire [WIDTH-1:0] magnitude;
  weft_delay #(.WIDTH(1), .DEPTH(2)) signs (.clock(clock), .in(is_negative), .out(sign));
  weft_long_add #(.WIDTH(WIDTH)) negate (
      .clock(clock), .a(a ^ {WIDTH{is_negative}}), .b({WIDTH{1'b0}}), .carry(is_negative), .y(magnitude));

  weft_pack #(.E(E), .M(M), .WIDTH(WIDTH)) pack (
      .clock(clock), .sign(sign), .exponent(EXPONENT[E+2:0]), .magnitude(magnitude),
      .is_infinite(1'b0), .is_nan(1'b0), .y(y));
endmodule
