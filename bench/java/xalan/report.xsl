<!-- A statement for each customer, with their orders from the dearest down. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:output method="xml" omit-xml-declaration="yes"/>
  <xsl:key name="item" match="item" use="@id"/>
  <xsl:key name="orders" match="order" use="@customer"/>

  <xsl:template match="/shop">
    <statements>
      <xsl:apply-templates select="order[generate-id() = generate-id(key('orders', @customer)[1])]" mode="customer">
        <xsl:sort select="@customer" data-type="number"/>
      </xsl:apply-templates>
    </statements>
  </xsl:template>

  <xsl:template match="order" mode="customer">
    <xsl:variable name="orders" select="key('orders', @customer)"/>
    <customer id="{@customer}">
      <pieces><xsl:value-of select="sum($orders/line/@quantity)"/></pieces>
      <xsl:apply-templates select="$orders">
        <xsl:sort select="@total" data-type="number" order="descending"/>
      </xsl:apply-templates>
    </customer>
  </xsl:template>

  <xsl:template match="order">
    <order rank="{position()}">
      <total><xsl:value-of select="@total"/></total>
      <xsl:apply-templates select="line"/>
      <note>
        <xsl:call-template name="reverse">
          <xsl:with-param name="words" select="note"/>
        </xsl:call-template>
      </note>
    </order>
  </xsl:template>

  <xsl:template match="line">
    <xsl:variable name="item" select="key('item', @item)"/>
    <line cost="{@quantity * $item/@price}">
      <xsl:value-of select="translate($item, 'abcdefghijklmnopqrstuvwxyz', 'ABCDEFGHIJKLMNOPQRSTUVWXYZ')"/>
    </line>
  </xsl:template>

  <xsl:template name="reverse">
    <xsl:param name="words"/>
    <xsl:if test="contains($words, ' ')">
      <xsl:call-template name="reverse">
        <xsl:with-param name="words" select="substring-after($words, ' ')"/>
      </xsl:call-template>
      <xsl:text> </xsl:text>
    </xsl:if>
    <xsl:value-of select="substring-before(concat($words, ' '), ' ')"/>
  </xsl:template>
</xsl:stylesheet>
