<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
{# Sizes are in half points, and spaces in twentieths of a point. #}
{% macro style(name, size, paragraph="", run="") %}
<w:style w:type="paragraph" w:styleId="{{ name|title|replace(' ', '') }}"><w:name w:val="{{ name }}"/><w:basedOn w:val="Normal"/><w:qFormat/><w:pPr>{{ paragraph|safe }}</w:pPr><w:rPr>{{ run|safe }}<w:sz w:val="{{ size }}"/></w:rPr></w:style>
{% endmacro %}
<w:styles xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">
<w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/><w:qFormat/><w:rPr><w:rFonts w:ascii="Georgia" w:hAnsi="Georgia"/><w:sz w:val="22"/></w:rPr></w:style>
{{ style("heading 1", 32, '<w:keepNext/><w:pageBreakBefore/><w:outlineLvl w:val="0"/>', '<w:b/>') }}
{{ style("heading 2", 24, '<w:keepNext/><w:spacing w:before="320" w:after="80"/><w:outlineLvl w:val="1"/>', '<w:b/>') }}
{{ style("Label Maker", 28, '<w:keepNext/>', '<w:b/>') }}
{{ style("Label Title", 36, '<w:keepNext/>') }}
{{ style("Label Details", 24, '<w:keepNext/>') }}
{{ style("Label Draft", 21, '<w:keepNext/><w:spacing w:before="200"/>', '<w:b/><w:color w:val="9A3412"/>') }}
{{ style("Label Text", 28, '<w:keepLines/><w:spacing w:before="200" w:after="720" w:line="288" w:lineRule="auto"/>') }}
{{ style("Source Sentence", 21, '<w:keepNext/><w:spacing w:before="100"/>') }}
{{ style("Source Place", 18, '<w:ind w:left="360"/>', '<w:color w:val="555555"/>') }}
{{ style("Source Note", 21, '<w:spacing w:before="100"/>', '<w:i/>') }}
</w:styles>
