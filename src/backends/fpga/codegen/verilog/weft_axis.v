// One axis of the scan: counts from `first` to `last`, and round again.
module weft_axis #(
    parameter WIDTH = 32
) (
    input  wire             clock,
    input  wire             start,
    input  wire             steps,
    input  wire [WIDTH-1:0] first,
    input  wire [WIDTH-1:0] last,
    output reg  [WIDTH-1:0] position,
    output reg              is_last
);
  // The bounds are set some cycles before a start.
  reg [WIDTH-1:0] before_last;
  reg             is_single;
  always @(posedge clock) begin
    before_last <= last - 1'b1;
    is_single <= first == last;
    if (start || steps) begin
      position <= start || is_last ? first : position + 1'b1;
      is_last <= start || is_last ? is_single : position == before_last;
    end
  end
endmodule
