<!-- An Asian option's price. All sizes are 0, so each worker gets paths as it comes free.
     mpirun -n 2 weft cluster price.xml -o price.csv
     For a GPU, add a module with pe="gpu", and a worker of it to each group that has one. -->
<application name="price" set="style=asian steps=64">
  <module id="0" name="weft" type="io" pe="cpu"/>
  <module id="1" name="price" type="compute" pe="cpu"/>
  <group id="0" ofst="0" size="0">
    <worker module="0" ofst="0" size="0"/>
    <worker module="1" ofst="0" size="0"/>
  </group>
  <group id="1" ofst="0" size="0">
    <worker module="0" ofst="0" size="0"/>
    <worker module="1" ofst="0" size="0"/>
    <worker module="1" ofst="0" size="0"/>
    <output id="0"/>
  </group>
</application>
