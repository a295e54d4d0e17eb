"""The names of the months in common languages, for a page that does not say or misstates its own.

They are the folded names in the Unicode CLDR, listed here because Babel needs half a second and
tens of megabytes to load these locales. A name that means two months is left out: "listopad" is
November in Poland and October in Croatia.
"""

_NAMES = (
    """
    ene enero gen gener gennaio ian ianuarie jaan jaanuar jan janeiro janner januar januara
    januari janv janvaris janvier led leden ledna oca ocak saus sausio sausis sij sijecanj
    sijecnja sty styczen stycznia tammi tammikuu tammikuuta ιαν ιανουαριος ιανουαριου січ
    січень січня янв январь января яну януари ינואר ינו׳ كانون_الثاني يناير जनवरी जन॰ জানু
    জানুয়ারি ม.ค มกราคม
    """,
    """
    feb febbraio febr febrer febrero februar februara februari februarie februaris fev
    fevereiro fevr fevrier helmi helmikuu helmikuuta lut lutego luty sub subat uno unor unora
    vas vasario vasaris veebr veebruar velj veljaca veljace φεβ φεβρουαριος φεβρουαριου лют
    лютии лютого фев февр февраль февраля февруари פברואר פבר׳ شباط فبراير फ़रवरी फ़र॰ ফেব
    ফেব্রুয়ারি ก.พ กุมภาพันธ์
    """,
    """
    bre brezen brezna kov kovas kovo maalis maaliskuu maaliskuuta maart mac mar marc marca
    marcius marco marec maret mars mart martie marts marz marzec marzo mrt ozu ozujak ozujka
    μαρ μαρτιος μαρτιου бер березень березня мар март марта מרץ آذار مارس मार्च মার্চ มี.ค
    มีนาคม
    """,
    """
    abr abril apr april aprila aprile aprilie aprilis aprill avr avril bal balandis balandzio
    dub duben dubna huhti huhtikuu huhtikuuta kwi kwiecien kwietnia nis nisan tra travanj
    travnja απρ απριλιος απριλιου апр апрель апреля април квіт квітень квітня אפריל אפר׳ أبريل
    نيسان अप्रैल এপ্রি এপ্রিল เม.ย เมษายน
    """,
    """
    geg geguze geguzes kve kveten kvetna mag maggio mai maig maijs maio maj maja majus may
    mayis mayo mei svi svibanj svibnja touko toukokuu toukokuuta μαι μαιος μαιου маи мая трав
    травень травня מאי أيار مايو मई মে พ.ค พฤษภาคม
    """,
    """
    birz birzelio birzelis cerven cervna cvn cze czerwca czerwiec giu giugno haz haziran iun
    iunie juin jun juna junho juni junij junijs junio junius juny juuni kesa kesakuu kesakuuta
    lipanj lipnja ιουν ιουνιος ιουνιου июн июнь июня черв червень червня юни יוני حزيران يونيو
    जून জুন มิ.ย มิถุนายน
    """,
    """
    cervence cervenec cvc heina heinakuu heinakuuta iul iulie juil juillet jul jula julai
    julho juli julij julijs julio juliol julius juuli liep liepa liepos lipca lipiec lug
    luglio srpanj srpnja tem temmuz ιουλ ιουλιος ιουλιου июл июль июля лип липень липня юли
    יולי تموز يوليو जुलाई जुल॰ জুল জুলাই ก.ค กรกฎาคม
    """,
    """
    ag ago agost agosto agu agustos agustus aout aug august augusta augusti augusts augustus
    augusztus avg avgust elo elokuu elokuuta kol kolovoz kolovoza ogo ogos rugp rugpjucio
    rugpjutis sie sierpien sierpnia srpen srpna αυγ αυγουστος αυγουστου авг август августа
    серп серпень серпня אוגוסט אוג׳ آب أغسطس अगस्त अग॰ আগ আগস্ট ส.ค สิงหาคม
    """,
    """
    eyl eylul rugs rugsejis rugsejo ruj rujan rujna sep sept september septembra septembre
    septembrie septembris septiembre set setembre setembro settembre syys syyskuu syyskuuta
    szept szeptember wrz wrzesien wrzesnia zar zari σεπ σεπτεμβριος σεπτεμβριου вер вересень
    вересня сент сентябрь сентября сеп септември ספטמבר ספט׳ أيلول سبتمبر सितंबर सित॰ সেপ
    সেপ্ট সেপ্টেম্বর ก.ย กันยายน
    """,
    """
    eki ekim loka lokakuu lokakuuta oct octobre octombrie octubre okt oktober oktobra oktobris
    oktoober ott ottobre out outubro paz pazdziernik pazdziernika rij rijen rijna spal spalio
    spalis οκτ οκτωβριος οκτωβριου жовт жовтень жовтня окт октомври октябрь октября אוקטובר
    אוק׳ أكتوبر تشرين_الأول अक्टूबर अक्टू॰ অক্টো অক্টোবর ต.ค ตุลาคม
    """,
    """
    kas kasim lapkr lapkricio lapkritis listopadu marras marraskuu marraskuuta noiembrie nov
    november novembra novembre novembris novembro noviembre stu studeni studenoga νοε
    νοεμβριος νοεμβριου лист листопад листопада ное ноември нояб ноябрь ноября נובמבר נוב׳
    تشرين_الثاني نوفمبر नवंबर नव॰ নভে নভেম্বর พ.ย พฤศจิกายน
    """,
    """
    ara aralik dec december decembra decembre decembrie decembris des desember desembre dets
    detsember dez dezember dezembro dic dicembre diciembre dis disember gru grudnia grudzien
    gruod gruodis gruodzio joulu joulukuu joulukuuta pro prosinac prosinca prosince prosinec
    δεκ δεκεμβριος δεκεμβριου груд грудень грудня дек декабрь декабря декември דצמבר דצמ׳
    ديسمبر كانون_الأول दिसंबर दिस॰ ডিসে ডিসেম্বর ธ.ค ธันวาคม
    """,
)
COMMON_MONTHS = {
    name.replace("_", " "): month for month, names in enumerate(_NAMES, 1) for name in names.split()
}
